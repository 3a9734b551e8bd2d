export * from './kinds.ts';
export type { ManifestFault } from './manifest-server.ts';
export { RancherStandIn, type RancherOptions } from './rancher.ts';
export type { Step } from './steps.ts';
