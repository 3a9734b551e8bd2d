export { formatBundle, generateBundle, parseBundle, type SecretsBundle } from './bundle.ts';
export {
  formatClientConfig,
  isIssuedBy,
  issueClientCredentials,
  parseClientConfig,
  type ClientCredentials,
} from './client-config.ts';
export { DEFAULT_CONTRACT, formatContract, parseContract, type Contract } from './contract.ts';
export { TalosError } from './error.ts';
export { inspectMachineConfig, type ConfigFacts } from './facts.ts';
export type { CertificateAndKey } from './pem.ts';
export { renderMachineConfig, type RenderRequest } from './render.ts';
