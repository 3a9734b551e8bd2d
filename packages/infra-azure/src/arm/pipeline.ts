import type { TokenCredential } from '@azure/core-auth';
import {
  bearerTokenAuthenticationPolicy,
  createEmptyPipeline,
  createPipelineRequest,
  type Pipeline,
  type PipelinePolicy,
} from '@azure/core-rest-pipeline';
import { withApiVersion } from './api-versions.ts';
import { ArmError, errorOf, UNREGISTERED } from './error.ts';
import { providerOf } from './id.ts';

/**
 * What happens around each request. The SDKs' own pipeline would retry inside the call, which holds a worker and repeats
 * writes of unknown outcome. The bearer policy comes last, so that it sees a claims challenge before that is an error.
 */
export function pipelineFor(credential: TokenCredential, audience: string, { pinsVersions }: Purpose): Pipeline {
  const pipeline = createEmptyPipeline();
  if (pinsVersions) pipeline.addPolicy(pinVersions);
  pipeline.addPolicy(registerProviders());
  pipeline.addPolicy(throwRefusals);
  pipeline.addPolicy(bearerTokenAuthenticationPolicy({ credential, scopes: `${audience}/.default` }));
  return pipeline;
}

interface Purpose {
  /** False for polling URLs, which are signed and must go back as they came. */
  pinsVersions: boolean;
}

const pinVersions: PipelinePolicy = {
  name: 'pinVersions',
  sendRequest: (request, next) => next(Object.assign(request, { url: withApiVersion(request.url) })),
};

const throwRefusals: PipelinePolicy = {
  name: 'throwRefusals',
  async sendRequest(request, next) {
    const reply = await next(request);
    if (reply.status >= 300) throw errorOf(reply);
    return reply;
  },
};

/** A subscription must register each resource provider before its first use. The write is repeated by a later run. */
function registerProviders(): PipelinePolicy {
  const underWay = new Map<string, Promise<unknown>>();
  return {
    name: 'registerProviders',
    async sendRequest(request, next) {
      try {
        return await next(request);
      } catch (error) {
        if (!(error instanceof ArmError) || error.code !== UNREGISTERED) throw error;
        const { origin, pathname } = new URL(request.url);
        const provider = providerOf(pathname) ?? '';
        const subscription = pathname.split('/', 3).join('/');
        const url = withApiVersion(`${origin}${subscription}/providers/${provider}/register?api-version=`);
        const registration =
          underWay.get(url) ?? next(createPipelineRequest({ url, method: 'POST' })).finally(() => underWay.delete(url));
        underWay.set(url, registration);
        await registration.catch((cause: unknown) => {
          const advice = `have the subscription's owner run \`az provider register --namespace ${provider}\``;
          throw new Error(`Cannot register the resource provider ${provider} (${advice})`, { cause });
        });
        throw error;
      }
    },
  };
}
