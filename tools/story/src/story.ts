import { Pod, Secret } from '@pentad/shared-runtime';
import { castOf, startWorkloadCluster, type Setting } from './cast.ts';
import { buildManagedCluster, deleteManagedCluster, MANAGED } from './managed.ts';
import { showDiff, showWhy } from './operator.ts';
import { destroySite, makeSite } from './site.ts';
import { buildTalosCluster, deleteTalosCluster, TALOS } from './talos.ts';

export { PROVIDERS, type Setting } from './cast.ts';

const CLUSTERS = [TALOS, MANAGED];
/** The story's own, the Terraform state, which outlives its object, and the namespace's certificate for runners. */
const KEPT_SECRETS = /^(azure-password|managed-inputs|tfstate-default-site|tf-runner-tls-\w+)$/;

export async function tellStory(setting: Setting): Promise<void> {
  const cast = castOf(setting);
  const { narrator, namespace, rancher } = cast;
  const starting = Promise.all([startWorkloadCluster(cast), startWorkloadCluster(cast)]);
  // Reported below, where they are needed.
  starting.catch(() => undefined);

  narrator.chapter('infra-terraform makes an input that both clusters share');
  const site = await makeSite(cast);
  const [talos, managed] = await starting;

  narrator.chapter('bootstrap-talos and infra-azure bring up a Talos cluster on a simulated Azure');
  await buildTalosCluster(cast, { site, workload: talos });

  narrator.chapter('controlplane-tfc brings up a managed cluster through a simulated HCP Terraform');
  await buildManagedCluster(cast, { site, workload: managed });

  narrator.chapter('turtles-rancher imports both into a stand-in for Rancher');
  for (const name of CLUSTERS) {
    await narrator.until(`the agent of the cluster ${name} to dial in`, async () => {
      const record = await rancher.readyRecordOf({ namespace, name });
      return record !== undefined && `the record ${record.metadata.name} is Ready`;
    });
  }
  await narrator.kubectl('get', 'clusters.management.cattle.io');

  narrator.chapter('pentad says what a change would do, and why a cluster is stuck');
  await showDiff(cast);
  await showWhy(cast);
}

export async function endStory(setting: Setting): Promise<void> {
  const cast = castOf(setting);
  const { sandbox, narrator, namespace, rancher } = cast;
  narrator.chapter('Everything is deleted');
  await deleteManagedCluster(cast);
  await deleteTalosCluster(cast);
  await destroySite(cast);
  await narrator.until('the last traces to go', async () => {
    const left = [
      ...(await Promise.all(CLUSTERS.map((name) => rancher.recordsOf({ namespace, name })))).flat(),
      ...(await sandbox.client.list(Pod, { namespace })),
      ...(await sandbox.client.list(Secret, { namespace })).filter(({ metadata }) => !KEPT_SECRETS.test(metadata.name)),
    ];
    if (left.length > 0)
      throw new Error(`still there: ${left.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(', ')}`);
    return 'no record in Rancher, no Pod, and no Secret of either cluster';
  });
}

/** For someone who keeps the sandbox up. */
export function commandsToTry(namespace: string): string[] {
  return [
    `kubectl get terraforms,talosconfigs,azureclusters,azuremachines,tfcmanagedcontrolplanes -n ${namespace}`,
    `kubectl describe azuremachine talos-cp-1 -n ${namespace}`,
    `kubectl get secret talos-cp-1-bootstrap-data -n ${namespace} -o jsonpath='{.data.value}' | base64 -d`,
    `kubectl patch tfcmanagedcontrolplane ${MANAGED} -n ${namespace} --type=merge -p '{"spec": {"version": "1.35"}}'`,
    'kubectl get clusters.management.cattle.io',
    `kubectl get events -n ${namespace}`,
  ];
}
