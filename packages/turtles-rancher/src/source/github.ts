import semver from 'semver';
import { TOKEN_KEY, type GitHubApi } from './github-api.ts';
import { CURRENT_CONTRACT, parseSeries, seriesOf } from './metadata.ts';
import { bearer, get, isVersion, METADATA_FILE, unavailable, type RemoteSource, type SourceContext } from './source.ts';

const RELEASE_PATH = /^\/([^/]+\/[^/]+)\/releases\/(?:download\/)?([^/]+)\/(?:download\/)?([^/]+)$/;
const CANDIDATES = 5;
const MAX_MAJOR = 20;

export interface GitHubContext extends SourceContext {
  api: GitHubApi;
  /** A Go module proxy, which lists versions with no rate limit. */
  goProxy: string | undefined;
}

/** `undefined` for an address that is not a file of a GitHub release. */
export function gitHubSource(url: URL, context: GitHubContext): RemoteSource | undefined {
  const [, repository, tag, componentsFile] = RELEASE_PATH.exec(url.pathname) ?? [];
  if (url.origin !== 'https://github.com' || !repository || !tag || !componentsFile) return undefined;
  const address = (version: string, file = componentsFile): string =>
    `${url.origin}/${repository}/releases/download/${encodeURIComponent(version)}/${file}`;

  // The direct address counts against no rate limit. A private repository has none that works.
  const find = async (version: string, file: string): Promise<string | undefined> => {
    const { status, body } = await get(context, address(version, file), bearer(context.variables.get(TOKEN_KEY)));
    return (status === 200 ? body : await context.api.asset(context, { repository, tag: version, file }))?.toString();
  };
  const read = async (version: string, file: string): Promise<string> => {
    const text = await find(version, file);
    if (text === undefined) throw unavailable(`${repository} on GitHub has no release ${version} with a file ${file}`);
    return text;
  };

  return {
    async defaultVersion() {
      if (tag !== 'latest') return decodeURIComponent(tag);
      const tags = (await proxiedVersions(context, repository)) ?? (await context.api.tags(context, repository));
      const versions = newestFirst(tags);
      // A tag is often pushed before its files are.
      for (const candidate of versions.slice(0, CANDIDATES)) {
        const metadata = await find(candidate, METADATA_FILE);
        if (metadata === undefined) continue;
        const series = parseSeries(metadata);
        const usable = versions.slice(versions.indexOf(candidate));
        return usable.find((version) => seriesOf(series, version)?.contract === CURRENT_CONTRACT) ?? candidate;
      }
      throw unavailable(`None of the newest releases of ${repository} on GitHub has a ${METADATA_FILE}`);
    },
    address,
    download: async (version) => ({
      metadata: await read(version, METADATA_FILE),
      components: await read(version, componentsFile),
    }),
  };
}

/** Any stable version comes before any prerelease. */
function newestFirst(tags: readonly string[]): string[] {
  const isEarly = (version: string): number => Number(semver.prerelease(version) !== null);
  return tags.filter(isVersion).sort((a, b) => isEarly(a) - isEarly(b) || semver.rcompare(a, b));
}

/** The first proxy of a `GOPROXY` list, unless that starts with `direct` or `off`. */
export function goProxyIn(setting = ''): string | undefined {
  return /^https?:\/\/[^,|]+/.exec(setting)?.[0].replace(/\/$/, '');
}

/** `undefined` when there is no proxy, or it cannot say. */
async function proxiedVersions(context: GitHubContext, repository: string): Promise<string[] | undefined> {
  if (!context.goProxy) return undefined;
  const module = `${context.goProxy}/github.com/${repository.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`)}`;
  const versions = [];
  // From version 2 on, each major version is a module of its own.
  for (let major = 1; major <= MAX_MAJOR; major++) {
    const response = await get(context, `${module}${major > 1 ? `/v${major}` : ''}/@v/list`).catch(() => undefined);
    if (!response || ![200, 404, 410].includes(response.status)) return undefined;
    const listed = response.status === 200 ? response.body.toString().split(/\s+/).filter(isVersion) : [];
    if (listed.length === 0) break;
    versions.push(...listed.map((version) => version.replace('+incompatible', '')));
  }
  return versions.length > 0 ? versions : undefined;
}
