export { accountOf, policiesOf } from '../manifests/access.ts';
export { manifestsCommand } from '../manifests/command.ts';
export { admissionOf, crdsOf, matchOf, type WebhookEndpoint } from '../manifests/registrations.ts';
export { ALLOCATOR_ENV, defaultOf, healthPortOf, RUNTIME_ENV } from '../manifests/workload.ts';
