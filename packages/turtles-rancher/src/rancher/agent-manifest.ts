import { step, type Job, type Manager } from '@pentad/shared-runtime';
import { formatBytes, MIB, requireBoundedJson } from '@pentad/shared-runtime/data';
import type { HttpClient, TlsSettings } from '@pentad/shared-runtime/http';
import { Budget, sendWithin, type Share } from '../budget.ts';
import { parseManifests, SMALL_YAML_LENGTH, type Manifest } from '../render/manifest.ts';
import { CA_SETTING } from './kinds.ts';

const SUBJECT = 'the import manifest';
const LIMITS = { maxBytes: 4 * MIB, timeoutMs: 30_000 };
/** Rancher's has about ten, and all are looked up at once. */
const MAX_OBJECTS = 100;
const MAX_VALUES = 20_000;

export const READ_AGENT_MANIFEST: Job<string, Manifest[]> = {
  name: `reading ${SUBJECT}`,
  isSmall: (text) => text.length <= SMALL_YAML_LENGTH,
  run(text) {
    const objects = parseManifests(text, SUBJECT);
    if (objects.length > MAX_OBJECTS) throw new Error(`${SUBJECT} has more than the limit of ${MAX_OBJECTS} objects`);
    const expanded = JSON.stringify(objects);
    if (expanded.length > LIMITS.maxBytes) {
      throw new Error(`${SUBJECT} expands to more than the limit of ${formatBytes(LIMITS.maxBytes)}`);
    }
    requireBoundedJson(expanded, { subject: SUBJECT, maxValues: MAX_VALUES });
    return objects;
  },
};

/** Downloads the manifest that installs Rancher's agent. */
export class AgentManifests {
  readonly budget = new Budget({ subject: 'large import manifests', maxBytes: 32 * MIB, freeBytes: 64 * 1024 });
  readonly #manager: Manager;
  readonly #clients = new Map<string, HttpClient>();

  constructor(manager: Manager) {
    this.#manager = manager;
  }

  download(
    url: string,
    { trust, signal, share }: { trust: TlsSettings; signal: AbortSignal; share: Share },
  ): Promise<Manifest[]> {
    const message = `Cannot get ${SUBJECT} from Rancher's server-url${trust.ca ? `, trusting only its Setting ${CA_SETTING}` : ''}`;
    return step({ reason: 'ManifestDownloadFailed', message }, async () => {
      const request = { url, subject: SUBJECT, signal, ...LIMITS };
      const { status, body } = await sendWithin(share, this.#clientFor(trust), request);
      // The body is left out, since an error page may repeat the URL.
      if (status !== 200) throw new Error(`${new URL(url).origin} answered ${status}`);
      const objects = await this.#manager.jobs.run(READ_AGENT_MANIFEST, body.toString(), signal);
      if (objects.length === 0) throw new Error('it is empty');
      share.add(JSON.stringify(objects).length);
      return objects;
    });
  }

  #clientFor(trust: TlsSettings): HttpClient {
    const key = JSON.stringify(trust);
    const client = this.#clients.get(key) ?? this.#manager.httpClient(trust);
    this.#clients.set(key, client);
    return client;
  }
}
