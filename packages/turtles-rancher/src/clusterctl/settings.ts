import {
  changed,
  ConfigMap,
  Waiting,
  watch,
  type Informer,
  type Manager,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import { ClusterctlConfig, type ImageEntry, type ProviderEntry } from '../api/clusterctl-config.ts';
import { BUILD_ANNOTATION, CLUSTERCTL_CONFIG_NAME, INSTALLED } from '../api/names.ts';
import { REGISTRY_SETTING, Setting, settingValue } from '../rancher/kinds.ts';
import type { Rancher } from '../rancher/rancher.ts';
import { buildOf, BUILT_IN, type Build } from './builds.ts';
import { findProvider, mergedImages, type Tables } from './config.ts';

export interface SettingsOptions {
  /** The controller's own namespace. */
  namespace: string;
  rancherRegistry: boolean;
  /** By default, that of the Turtles which last published its table. */
  build: Build | undefined;
}

/** Where providers and their images come from, as of now. */
export class ClusterctlSettings {
  readonly ref: Required<ObjectRef>;
  /** In every namespace, though only the one at `ref` counts. */
  readonly configs: Informer<ClusterctlConfig>;
  readonly published: Informer<ConfigMap>;
  readonly #chosenBuild: Build | undefined;
  #lastBuild: Build | undefined;
  readonly #rancherSettings: Informer<Setting> | undefined;

  constructor(manager: Manager, rancher: Rancher, { namespace, rancherRegistry, build }: SettingsOptions) {
    this.ref = { namespace, name: CLUSTERCTL_CONFIG_NAME };
    this.configs = manager.informer(ClusterctlConfig, { namespace: '' });
    this.published = manager.informer(ConfigMap, { namespace, fields: { 'metadata.name': CLUSTERCTL_CONFIG_NAME } });
    this.#chosenBuild = build;
    this.#rancherSettings = rancherRegistry ? rancher.informer(Setting) : undefined;
  }

  get tables(): Tables {
    const [overrides, published] = [this.configs.get(this.ref)?.spec, this.published.get(this.ref)];
    // Deleting the ConfigMap must not move running Pods to other images.
    const build = this.#chosenBuild ?? (published ? undefined : this.#lastBuild) ?? buildOf(published, overrides);
    this.#lastBuild = build;
    return { build, overrides };
  }

  findProvider(wanted: Omit<ProviderEntry, 'url'>): ProviderEntry | undefined {
    return findProvider(this.tables, wanted);
  }

  images(): ImageEntry[] {
    // Guessing "no registry" would move running Pods to a public one.
    if (this.#rancherSettings?.state === 'syncing') {
      throw new Waiting('WaitingForRancher', `Cannot read Rancher's Setting ${REGISTRY_SETTING} yet`, {
        cause: this.#rancherSettings.lastError,
        conditions: [INSTALLED],
        retryAfterMs: 5000,
      });
    }
    return mergedImages(this.tables, settingValue(this.#rancherSettings?.get({ name: REGISTRY_SETTING })));
  }

  /** The entries that concern one provider. Most providers need nothing of Rancher for them. */
  imagesOf(label: string): ImageEntry[] {
    const { tables } = this;
    const isBuiltIn = BUILT_IN[tables.build].images.some(({ name }) => name === label);
    const entries = isBuiltIn ? this.images() : mergedImages(tables, '');
    return entries.filter(({ name }) => name === 'all' || name.split('/')[0] === label);
  }

  watches(affected: () => ObjectRef[]): Watch[] {
    const onSetting = ({ metadata }: Setting): ObjectRef[] => (metadata.name === REGISTRY_SETTING ? affected() : []);
    const buildChanged = changed<ConfigMap>(({ metadata }) => metadata.annotations?.[BUILD_ANNOTATION]);
    return [
      watch(this.configs, affected),
      watch(this.published, affected, buildChanged),
      ...(this.#rancherSettings ? [watch(this.#rancherSettings, onSetting)] : []),
    ];
  }
}
