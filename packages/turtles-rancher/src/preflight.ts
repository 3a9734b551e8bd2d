import {
  ConfigMap,
  defineKind,
  finding,
  hasAnnotation,
  hasLabel,
  isDeleting,
  keyOf,
  Namespace,
  type Finding,
  type KubeObject,
  type Survey,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ClusterctlConfig } from './api/clusterctl-config.ts';
import { CLUSTERCTL_CONFIG_NAME, DISABLE_FLEET_LABEL, FLEET_MIGRATED_ANNOTATION, OWNED_LABEL } from './api/names.ts';
import { aboutProviders } from './capiprovider/findings.ts';
import { belongsTo, chooseRecord, ownersOf } from './import/record.ts';
import { isBlocked, isControlPlaneUp, isWanted, labelMistake } from './import/wanted.ts';
import { provider, UNSUPPORTED_GATES } from './provider.ts';
import { ClusterRecord, ProvisioningCluster } from './rancher/kinds.ts';
import { CHART_GATES, readRunningSettings, type RunningSettings } from './running-settings.ts';

const KEEP = 'helm.sh/resource-policy';
const Feature = defineKind<KubeObject & { spec?: { value?: boolean | null } }>({
  apiVersion: ClusterRecord.apiVersion,
  kind: 'Feature',
  plural: 'features',
  namespaced: false,
});

export async function* preflight(survey: Survey): AsyncGenerator<Finding> {
  yield* aboutRelease(survey);
  const running = await readRunningSettings(survey);
  yield* aboutSettings(running);
  yield* aboutConfigs(survey, running);
  yield* aboutProviders(survey, running);
  yield* aboutImports(survey);
}

/** The Go chart's release owns what Cluster API core needs, and Helm deletes what a new chart drops. */
async function* aboutRelease(survey: Survey): AsyncGenerator<Finding> {
  const configMaps = (await survey.list(ConfigMap, { metadataOnly: true })).filter(
    ({ metadata: { name } }) => name === CLUSTERCTL_CONFIG_NAME || name.startsWith('core-cluster-api-'),
  );
  const homes = configMaps.filter(({ metadata }) => metadata.name !== CLUSTERCTL_CONFIG_NAME);
  const namespaces = new Set(['cattle-capi-system', ...homes.map(({ metadata }) => metadata.namespace ?? '')]);
  const others = await Promise.all([
    ...provider.resources.map((resource) => survey.crdOf(resource)),
    ...[...namespaces].map((name) => survey.find(Namespace, { name })),
  ]);
  for (const object of [...configMaps, ...others]) {
    const { 'meta.helm.sh/release-name': release, [KEEP]: policy } = object?.metadata.annotations ?? {};
    if (!object || !release || policy === 'keep') continue;
    yield finding('blocker', object, `Helm may delete it with the release ${release}; annotate it ${KEEP}=keep`);
  }
  const bundled = await survey.find(Feature, { name: 'turtles' });
  if (bundled && bundled.spec?.value !== false) {
    yield finding(
      'hazard',
      bundled,
      'Rancher will put its own copy back; switch this off after the swap, never before',
    );
  }
}

function* aboutSettings({ manager, args, gates, build }: RunningSettings): Generator<Finding> {
  if (!manager) return;
  if (build === 'prime') yield finding('takeover', manager, "Keeps the Prime build's pins and images");
  for (const [gate, enabled] of gates) {
    if (gate in UNSUPPORTED_GATES && enabled)
      yield finding('ignored', manager, `The feature gate ${gate} is not implemented`);
    else if (enabled !== (CHART_GATES[gate] ?? enabled)) {
      yield finding(
        'hazard',
        manager,
        `The feature gate ${gate} is ${enabled}: keep it with featureGates.${gate}=${enabled}`,
      );
    }
  }
  for (const arg of args.filter((each) => !/^--(leader-elect(=true)?$|feature-gates=)/.test(each))) {
    yield finding('hazard', manager, `It has the argument ${arg}: keep it in managerArguments`);
  }
}

async function* aboutConfigs(survey: Survey, { home }: RunningSettings): AsyncGenerator<Finding> {
  for (const config of await survey.objects(ClusterctlConfig)) {
    if (config.metadata.namespace !== home) yield finding('ignored', config, `Only the one in ${home} counts`);
  }
}

async function* aboutImports(survey: Survey): AsyncGenerator<Finding> {
  const owned = { labels: hasLabel(OWNED_LABEL) };
  const records = await survey.list(ClusterRecord, owned);
  for (const legacy of await survey.list(ProvisioningCluster, owned)) {
    if (!legacy.metadata.name.endsWith('-capi')) continue;
    yield finding('hazard', legacy, 'Its record will be adopted; never delete this object, as the record goes with it');
  }
  for (const cluster of await survey.list(Cluster)) {
    const own = records.filter((record) => ownersOf(record).map(keyOf).includes(keyOf(cluster.metadata)));
    const record = chooseRecord(own);
    const mistake = !isBlocked(cluster) && labelMistake(cluster, undefined);
    if (mistake) yield finding('hazard', cluster, mistake);
    if (record) yield* aboutRecords(cluster, record, own);
    else if (!isBlocked(cluster) && !cluster.spec?.controlPlaneRef && isControlPlaneUp(cluster)) {
      const namespace = await survey.find(Namespace, { name: cluster.metadata.namespace ?? '' });
      if (isWanted(cluster, namespace))
        yield finding('change', cluster, 'Will be imported, though it has no control plane object');
    }
  }
}

function* aboutRecords(cluster: Cluster, record: ClusterRecord, all: readonly ClusterRecord[]): Generator<Finding> {
  const { name } = record.metadata;
  if (isDeleting(cluster)) {
    yield finding('change', cluster, `Is being deleted, so its record ${name} will be deleted at once`);
    return;
  }
  if (!belongsTo(record, cluster)) {
    yield finding('hazard', cluster, `Nothing shows that the record ${name} is its own, so it will wait to adopt that`);
    return;
  }
  yield finding('takeover', cluster, `Keeps its record ${name}`);
  for (const other of all.filter((each) => each !== record && !isDeleting(each))) {
    yield finding('hazard', cluster, `Also has the record ${other.metadata.name}, which will not be kept up to date`);
  }
  if (
    !hasAnnotation(record, FLEET_MIGRATED_ANNOTATION) &&
    cluster.metadata.labels?.[DISABLE_FLEET_LABEL] === undefined
  ) {
    const message = `Its Namespace fleet-addon-agent will be deleted, unless it is labelled ${DISABLE_FLEET_LABEL}`;
    yield finding('change', cluster, message);
  }
}
