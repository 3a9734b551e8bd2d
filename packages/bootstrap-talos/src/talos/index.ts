export { formatBundle, generateBundle, parseBundle, throwawayBundle, type SecretsBundle } from './bundle.ts';
export {
  formatClientConfig,
  isIssuedBy,
  issueClientCredentials,
  parseClientConfig,
  type ClientCredentials,
} from './client-config.ts';
export { DEFAULT_CONTRACT, formatContract, isAtLeast, parseContract, type Contract } from './contract.ts';
export { TalosError } from './error.ts';
export { inspectMachineConfig, type ConfigFacts } from './facts.ts';
export type { CertificateAndKey } from './pem.ts';
export { inspectJob, renderJob } from './jobs.ts';
export { LIMITS } from './limits.ts';
export { renderMachineConfig, type RenderedConfig, type RenderRequest } from './render.ts';
