import type { ProviderSetup, Services } from '@pentad/sandbox';
import { TfcSimulator } from '@pentad/simulator-tfc';

export interface TfcServices extends Services {
  simulator: TfcSimulator;
}

export const setup: ProviderSetup<TfcServices> = {
  // An instance that is given no simulator must not fall back to the real service.
  env: { TFE_ADDRESS: 'https://127.0.0.1:0' },
  async start({ sandbox, defer }) {
    const simulator = await TfcSimulator.start({ tls: sandbox.access.tls });
    defer(() => simulator.stop());
    const env = { TFE_ADDRESS: simulator.address, SSL_CERT_FILE: simulator.caFile };
    return {
      simulator,
      env,
      exports: { ...env, TFE_TOKEN: simulator.token, TFE_ORGANIZATION: simulator.organization },
    };
  },
};
