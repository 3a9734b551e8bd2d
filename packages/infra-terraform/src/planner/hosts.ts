import {
  decodeSecretData,
  encodeSecretData,
  Failure,
  keyOf,
  Secret,
  Stalled,
  type Manager,
  type ObjectRef,
  type SecretReader,
} from '@pentad/shared-runtime';
import { jsonEqual, LruMap } from '@pentad/shared-runtime/data';
import type { HttpClient } from '@pentad/shared-runtime/http';
import { KeyedLock } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import type { GitRepository } from '../flux/sources.ts';
import {
  defaultApiUrl,
  looksLikeGitLab,
  MAX_URL_LENGTH,
  parseRepositoryUrl,
  publicHostOf,
} from '../git-hosts/address.ts';
import { HostApi } from '../git-hosts/api.ts';
import { bitbucketRepository } from '../git-hosts/bitbucket.ts';
import { githubRepository } from '../git-hosts/github.ts';
import { gitlabRepository } from '../git-hosts/gitlab.ts';
import { loginOf } from '../git-hosts/login.ts';
import type { HostType } from '../git-hosts/repository.ts';
import { PolledRepository } from './polled-repository.ts';
import { Readings } from './readings.ts';
import type { Settings } from './settings.ts';

interface Target {
  type: HostType;
  apiUrl: string;
  path: string;
  secret: ObjectRef;
}

interface Connection {
  api: HostApi;
  /** The Secret's data that its login knows, which includes what it has rotated itself. */
  data: Record<string, string>;
  repositories: LruMap<string, PolledRepository>;
}

const ADAPTERS = {
  github: githubRepository,
  gitea: githubRepository,
  gitlab: gitlabRepository,
  bitbucket: bitbucketRepository,
};
const REMEMBERED_REPOSITORIES = 1024;

/** Where the token for a source goes. A tenant chooses its own URL, so there a host's name alone proves nothing. */
export function targetOf({ metadata, spec }: GitRepository, settings: Settings): Target {
  const subject = `the GitRepository ${keyOf(metadata)}`;
  const address = parseRepositoryUrl(spec.url);
  if (!address) {
    const problem =
      spec.url.length > MAX_URL_LENGTH
        ? `is longer than the limit of ${MAX_URL_LENGTH} characters`
        : 'names no owner and repository';
    throw new Stalled(REASON.unknownGitHost, `The URL of ${subject} ${problem}`);
  }
  const { path, host, hostname } = address;
  const listed = [host, hostname].map((name) => settings.hosts.find((each) => each.host === name)).find(Boolean);
  if (listed) {
    const {
      type,
      apiUrl = defaultApiUrl(host === listed.host ? host : hostname, type),
      secretName = settings.secret.name,
    } = listed;
    return { type, path, apiUrl: apiUrl.replace(/\/$/, ''), secret: { ...settings.secret, name: secretName } };
  }
  const isGuessed = looksLikeGitLab(address) && metadata.namespace === settings.secret.namespace;
  const known =
    publicHostOf(address) ?? (isGuessed && { type: 'gitlab' as const, apiUrl: defaultApiUrl(host, 'gitlab') });
  if (known) return { ...known, path, secret: settings.secret };
  throw new Stalled(
    REASON.unknownGitHost,
    `Add ${host}, the host of ${subject}, to hosts in the branch planner's ConfigMap`,
  );
}

/** Keeps one connection for each host and Secret, until the Secret is edited. */
export class Hosts {
  readonly #manager: Manager;
  readonly #http: HttpClient;
  readonly #secrets: SecretReader;
  readonly #readings: Readings;
  readonly #connections = new Map<string, Connection>();
  readonly #lock = new KeyedLock();

  constructor(manager: Manager, pollMs: number) {
    this.#manager = manager;
    this.#http = manager.httpClient();
    this.#secrets = manager.secrets();
    this.#readings = new Readings(manager.clock, pollMs);
  }

  async open(target: Target): Promise<PolledRepository> {
    const { type, path } = target;
    const { api, repositories } = await this.#lock.run(keyOf(target.secret), () => this.#connect(target));
    const repository = repositories.get(path) ?? new PolledRepository(ADAPTERS[type](api, path), this.#readings);
    repositories.set(path, repository);
    return repository;
  }

  async #connect({ type, apiUrl, secret: ref }: Target): Promise<Connection> {
    const { client, clock } = this.#manager;
    const secret = await this.#secrets.find(ref);
    if (!secret)
      throw new Failure(REASON.gitLoginFailed, `The branch planner's Secret ${keyOf(ref)} does not exist: create it`);
    const data = decodeSecretData(secret);
    const key = [type, apiUrl, keyOf(ref)].join(' ');
    const known = this.#connections.get(key);
    if (known && jsonEqual(known.data, data)) return known;
    const rotate = (name: string, value: string): Promise<void> =>
      this.#lock.run(keyOf(ref), async () => {
        await client.patch(Secret, ref, { data: encodeSecretData({ [name]: value }) });
        data[name] = value;
      });
    const http = this.#http;
    const login = loginOf({ type, apiUrl, http, clock, data, rotate, secret: keyOf(ref) });
    const repositories = new LruMap<string, PolledRepository>(REMEMBERED_REPOSITORIES);
    const connection = { data, repositories, api: new HostApi({ url: apiUrl, login, http, clock }) };
    this.#connections.set(key, connection);
    return connection;
  }
}
