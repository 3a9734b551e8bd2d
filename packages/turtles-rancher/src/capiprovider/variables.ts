import { DEFAULT_VARIABLES, type CAPIProvider } from '../api/capi-provider.ts';
import { providerName } from '../api/provider-types.ts';

const ALWAYS_ON = new Map<string, Record<string, string>>([
  ['azure', { EXP_AKS_RESOURCE_HEALTH: 'true' }],
  ['gcp', { EXP_CAPG_GKE: 'true' }],
]);

/** The variables that follow from the spec alone. They hold no credential of ours, so the status may show them. */
export function declaredVariables(provider: CAPIProvider): Record<string, string> {
  const { variables, features } = provider.spec;
  const fromFeatures = features && {
    CLUSTER_TOPOLOGY: String(features.clusterTopology ?? false),
    EXP_CLUSTER_RESOURCE_SET: String(features.clusterResourceSet ?? false),
    EXP_MACHINE_POOL: String(features.machinePool ?? false),
  };
  return { ...DEFAULT_VARIABLES, ...variables, ...fromFeatures, ...ALWAYS_ON.get(providerName(provider)) };
}
