import { createComputeManagement, type ComputeManagementContext } from '@azure/arm-compute/api';
import { createContainerService, type ContainerServiceContext } from '@azure/arm-containerservice/api';
import { createNetworkManagement, type NetworkManagementContext } from '@azure/arm-network/api';
import { createPrivateDnsManagement, type PrivateDnsManagementContext } from '@azure/arm-privatedns/api';
import {
  createResourceManagement,
  type ResourceManagementClientOptionalParams,
  type ResourceManagementContext,
} from '@azure/arm-resources/api';
import type { TokenCredential } from '@azure/core-auth';
import { createHttpHeaders, createPipelineRequest, type HttpClient as Transport } from '@azure/core-rest-pipeline';
import type { Cloud } from './clouds.ts';
import { pipelineFor } from './pipeline.ts';

/** The SDKs' clients for one principal in one subscription. */
export interface Arm {
  subscription: string;
  cloud: Cloud;
  /** The only address that gets its tokens. */
  origin: string;
  credential: TokenCredential;
  /** Each call names its version of the API, since a cluster may ask for the preview. */
  aks: ContainerServiceContext;
  compute: ComputeManagementContext;
  network: NetworkManagementContext;
  dns: PrivateDnsManagementContext;
  resources: ResourceManagementContext;
  /** For the URLs that Azure hands out to follow an operation. */
  polling: ResourceManagementContext;
  /** For a reply that may be too large to parse in place. */
  readText(url: string): Promise<string>;
}

export interface ArmOptions extends Pick<Arm, 'subscription' | 'cloud' | 'origin' | 'credential'> {
  transport: Transport;
}

export function createArm({ subscription, cloud, origin, credential, transport }: ArmOptions): Arm {
  const optionsFor = (pinsVersions: boolean): ResourceManagementClientOptionalParams => ({
    endpoint: origin,
    pipeline: pipelineFor(credential, cloud.audience, { pinsVersions }),
    httpClient: transport,
  });
  const options = optionsFor(true);
  const pipeline = pipelineFor(credential, cloud.audience, { pinsVersions: true });
  return {
    subscription,
    cloud,
    origin,
    credential,
    aks: createContainerService(credential, subscription, optionsFor(false)),
    compute: createComputeManagement(credential, subscription, options),
    network: createNetworkManagement(credential, subscription, options),
    dns: createPrivateDnsManagement(credential, subscription, options),
    resources: createResourceManagement(credential, subscription, options),
    polling: createResourceManagement(credential, subscription, optionsFor(false)),
    async readText(url) {
      const request = createPipelineRequest({ url, headers: createHttpHeaders({ accept: 'application/json' }) });
      return (await pipeline.sendRequest(transport, request)).bodyAsText ?? '';
    },
  };
}
