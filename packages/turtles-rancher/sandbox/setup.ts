import type { ProviderSetup, Services } from '@pentad/sandbox';
import { RancherStandIn } from '@pentad/simulator-rancher';

export interface RancherServices extends Services {
  rancher: RancherStandIn;
}

/** Rancher's CRDs come with its stand-in, so that everything else runs in a cluster without them. */
export const setup: ProviderSetup<RancherServices> = {
  // Nothing listens there, so a built-in GitHub address fails at once instead of leaving this machine.
  env: { HTTPS_PROXY: 'http://127.0.0.1:1', HTTP_PROXY: 'http://127.0.0.1:1' },
  async start({ sandbox, namespace, defer }) {
    const rancher = await RancherStandIn.start(sandbox, { namespace });
    defer(() => rancher.stop());
    return { rancher, exports: { RANCHER_URL: rancher.url } };
  },
};
