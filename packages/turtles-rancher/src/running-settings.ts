import { ConfigMap, type KubeObject, type Survey } from '@pentad/shared-runtime';
import { isList } from '@pentad/shared-runtime/data';
import { ClusterctlConfig, type ImageEntry } from './api/clusterctl-config.ts';
import { CLUSTERCTL_CONFIG_NAME, DEFAULT_NAMESPACE } from './api/names.ts';
import { buildOf, type Build } from './clusterctl/builds.ts';
import { mergedImages } from './clusterctl/config.ts';
import { GATES, provider } from './provider.ts';
import { REGISTRY_SETTING, Setting, settingValue } from './rancher/kinds.ts';
import { Deployment } from './render/kinds.ts';
import { objectsAt } from './render/manifest.ts';

/** The gates as our chart sets them. */
export const CHART_GATES: Record<string, boolean | undefined> = { ...GATES, 'rancher-kube-secret-patch': true };

/** How the controller that is to be replaced is set up. */
export interface RunningSettings {
  manager: KubeObject | undefined;
  home: string;
  args: string[];
  gates: Map<string, boolean>;
  build: Build;
  images: ImageEntry[];
}

export async function readRunningSettings(survey: Survey): Promise<RunningSettings> {
  const [manager] = await survey.list(Deployment, { fields: { 'metadata.name': provider.install.deployment } });
  const home = manager?.metadata.namespace ?? DEFAULT_NAMESPACE;
  const containers = objectsAt(manager, 'spec.template.spec.containers');
  const { args: found } = containers.find(({ name }) => name === 'manager') ?? {};
  const args = isList(found) ? found.map(String) : [];
  const pairs = args.flatMap((arg) => /^--feature-gates=(.*)/.exec(arg)?.[1]?.split(',') ?? []);
  const gates = new Map(pairs.map((pair) => [pair.replace(/=.*/, '').trim(), /=\s*(1|t|true)\s*$/i.test(pair)]));

  const ref = { namespace: home, name: CLUSTERCTL_CONFIG_NAME };
  const overrides = (await survey.find(ClusterctlConfig, ref))?.spec;
  const build = buildOf(await survey.find(ConfigMap, ref), overrides);
  const usesRegistry = gates.get('use-rancher-default-registry') ?? true;
  const registry = usesRegistry ? settingValue(await survey.find(Setting, { name: REGISTRY_SETTING })) : '';
  return { manager, home, args, gates, build, images: mergedImages({ build, overrides }, registry) };
}
