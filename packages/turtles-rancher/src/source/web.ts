import { decodeText } from '@pentad/shared-runtime/data';
import { basicAuthorization } from '@pentad/shared-runtime/http';
import {
  bearer,
  bodyOf,
  get,
  METADATA_FILE,
  needsVersion,
  shown,
  versionIn,
  type RemoteSource,
  type SourceContext,
} from './source.ts';

const GITLAB_PACKAGE = /\/api\/v4\/projects\/[^/]+\/packages\/generic\/[^/]+\/[^/]+\/[^/]+$/;

/** `<base>/<version>/<file>` on any web server. A GitLab generic package has that form, and takes a token. */
export function webSource(url: URL, context: SourceContext): RemoteSource {
  const isGitLab = url.protocol === 'https:' && GITLAB_PACKAGE.test(url.pathname);
  const headers = {
    ...basicLogin(url),
    ...bearer(isGitLab ? context.variables.get('gitlab-access-token') : undefined),
  };
  const locate = (version: string, file?: string): URL => {
    const segments = url.pathname.split('/');
    if (isGitLab || versionIn(url.href)) segments.splice(-2, 1, encodeURIComponent(version));
    if (file) segments.splice(-1, 1, file);
    return Object.assign(new URL(url), { pathname: segments.join('/') });
  };
  const read = async (file: URL): Promise<string> => decodeText(bodyOf(await get(context, file, headers), file));
  return {
    defaultVersion() {
      const version = versionIn(url.href);
      if (!version) throw needsVersion(shown(url));
      return version;
    },
    address: (version) => locate(version).href,
    download: async (version) => ({
      metadata: await read(locate(version, METADATA_FILE)),
      components: await read(locate(version)),
    }),
  };
}

function basicLogin({ username, password }: URL): Record<string, string> {
  if (!username) return {};
  return { authorization: basicAuthorization(decodeURIComponent(username), decodeURIComponent(password)) };
}
