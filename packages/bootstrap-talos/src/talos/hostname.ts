import { valueAt } from '@pentad/shared-runtime/data';
import { isMain, type ConfigDocument, type Report } from './documents.ts';
import { TalosError } from './error.ts';
import type { PatchText } from './patch/patch-text.ts';
import { API_VERSION } from './schema/kinds.ts';
import { writeYaml } from './yaml/write.ts';

const KIND = 'HostnameConfig';

export function hostnamePatch(hostname: string): PatchText {
  return { label: 'hostname', text: writeYaml([{ apiVersion: API_VERSION, kind: KIND, auto: 'off', hostname }]) };
}

/** Talos refuses to boot with two sources for its hostname, so the generated `auto: stable` gives way to a user's. */
export function settleHostname(config: readonly ConfigDocument[], report: Report): ConfigDocument[] {
  const document = config.find(({ body }) => body.kind === KIND);
  if (!document) return [...config];
  const main = config.find(isMain)?.body;
  if (valueAt(main, ['machine', 'network', 'hostname'])) {
    if (document.body.hostname) {
      throw new TalosError(
        `machine.network.hostname: Talos refuses this beside a hostname from ${KIND} or hostname.source; keep one`,
      );
    }
    report('machine.network.hostname', `the ${KIND} document is left out, as Talos refuses the two together`);
    return config.filter((other) => other !== document);
  }
  if (!document.body.hostname || document.body.auto === undefined) return [...config];
  return config.map((other) => (other === document ? { ...other, body: { ...other.body, auto: 'off' } } : other));
}
