import { describeError, Stalled, Waiting } from '@pentad/shared-runtime';
import { machineSpecOf, validEndpoint } from '@pentad/shared-runtime/cluster-api';
import { stringifyWithBigInts } from '@pentad/shared-runtime/data';
import { ANNOTATIONS } from '../api/names.ts';
import { HOSTNAME_SOURCES, machineTypeOf } from '../api/spec.ts';
import {
  DEFAULT_CONTRACT,
  formatContract,
  isAtLeast,
  parseContract,
  TalosError,
  type ConfigFacts,
  type Contract,
  type RenderedConfig,
  type RenderRequest,
  type SecretsBundle,
} from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { Patch } from './patch-secrets.ts';
import { isPool, type Subject } from './subject.ts';
import { hasPlaceholder, substituteText, substituteValue, variablesOf } from './substitution.ts';
import { requireKnownAnnotations } from './typos.ts';

export interface MachineConfig extends ConfigFacts {
  text: string;
  /** Absent for a config that the user wrote. */
  contract?: Contract;
  warnings: string[];
}

/** All that goes into a machine config, apart from the cluster's secrets. */
export type Recipe =
  | { type: 'given'; render(): Promise<MachineConfig> }
  | {
      type: 'generated';
      contract: Contract;
      isDefaulted: boolean;
      render(bundle: SecretsBundle): Promise<MachineConfig>;
    };

export interface RecipeInputs {
  secretPatches: readonly Patch[];
  /** The Talos version that this cluster's configs got by default before. */
  firstDefault?: string;
  /** Runs `renderJob`, here or in another process. */
  engine: (request: RenderRequest) => RenderedConfig | Promise<RenderedConfig>;
}

type UserText = Required<Pick<RenderRequest, 'configPatches' | 'strategicPatches'>> & { data: string };

const PACKET_KINDS = ['PacketMachine', 'PacketMachinePool'];
/** Stands in for a version that the Machine lacks. Patches that name every image make up for that. */
const NO_VERSION = '0.0.0-unset';
/** Nodes are upgraded while `talosVersion` stays, so what this version knows passes at any older one. */
const OLDEST_ASSUMED = 'v1.12';

/** Pure, so that the controller, admission and the commands cannot differ. Bad input throws `Stalled`. */
export function recipeFor(subject: Subject, inputs: RecipeInputs): Recipe {
  try {
    return prepare(subject, inputs);
  } catch (error) {
    throw error instanceof TalosError ? invalid(error.message) : error;
  }
}

function invalid(message: string, reason = 'InvalidConfig'): Stalled {
  return new Stalled(reason, message, { conditions: DATA_SECRET_CONDITIONS });
}

function prepare(subject: Subject, { secretPatches, firstDefault, engine }: RecipeInputs): Recipe {
  const { config, cluster, owner } = subject;
  for (const object of [config, cluster]) requireKnownAnnotations(object);
  const { data, ...patches } = userTextOf(subject, secretPatches);
  const render = async (base: RenderRequest['base']): Promise<MachineConfig> => {
    const target = targetOf(subject, base.type === 'none' ? undefined : base.contract);
    const rendered = await Promise.resolve()
      .then(() => engine({ base, ...patches, target }))
      .catch((error: unknown) => {
        throw error instanceof Stalled ? invalid(error.message, error.reason) : error;
      });
    if (rendered.text.includes(`:v${NO_VERSION}`)) {
      const message = `${owner.kind} ${owner.metadata.name} names no Kubernetes version: set its spec's version`;
      throw invalid(message, 'KubernetesVersionMissing');
    }
    // Equinix Metal runs user data that has no such line as a script.
    const isPacket = PACKET_KINDS.includes(machineSpecOf(owner).infrastructureRef?.kind ?? '');
    return { ...rendered, text: isPacket ? `#!talos\n${rendered.text}` : rendered.text };
  };

  const type = machineTypeOf(config.spec);
  if (type === 'none') {
    if (data === '') throw new TalosError('generateType is none, but data is empty');
    return { type: 'given', render: () => render({ type, data }) };
  }
  const chosen = config.spec.talosVersion
    ? versionIn('talosVersion', config.spec.talosVersion)
    : annotatedVersion([cluster], ANNOTATIONS.defaultTalosVersion);
  const contract = chosen ?? (firstDefault ? parseContract(firstDefault) : DEFAULT_CONTRACT);
  const settings = { ...settingsOf(subject), type, contract };
  return {
    type: 'generated',
    contract,
    isDefaulted: !chosen,
    render: async (bundle) => ({ ...(await render({ ...settings, bundle })), contract }),
  };
}

/** A config that the user wrote has no layout of ours, so all that we know passes. */
function targetOf({ config, cluster }: Subject, contract = parseContract('v1.14')): RenderRequest['target'] {
  const stated = annotatedVersion([config, cluster], ANNOTATIONS.nodeTalosVersion);
  const version = stated ?? (isAtLeast(contract, OLDEST_ASSUMED) ? contract : parseContract(OLDEST_ASSUMED));
  return {
    version: isAtLeast(version, formatContract(contract)) ? version : contract,
    howToRaise: `name their version in the Cluster's annotation ${ANNOTATIONS.nodeTalosVersion}`,
  };
}

function annotatedVersion(objects: readonly Subject['config' | 'cluster'][], annotation: string): Contract | undefined {
  const version = objects.map(({ metadata }) => metadata.annotations?.[annotation]).find(Boolean);
  return version ? versionIn(`the annotation ${annotation}`, version) : undefined;
}

function versionIn(place: string, version: string): Contract {
  try {
    return parseContract(version);
  } catch (error) {
    throw invalid(`${place}: ${describeError(error)}`);
  }
}

function userTextOf(subject: Subject, secretPatches: readonly Patch[]): UserText {
  const { config, cluster } = subject;
  const { generateType, configPatches = [], strategicPatches: inline = [] } = config.spec;
  const data = generateType === 'none' ? (config.spec.data ?? '') : '';
  const strategicPatches = [
    ...inline.map((text, index) => ({ label: `strategicPatches[${index}]`, text })),
    ...secretPatches,
  ];
  const choice = [config, cluster].map(({ metadata }) => metadata.annotations?.[ANNOTATIONS.substitute]).find(Boolean);
  if (choice !== undefined && choice !== 'true' && choice !== 'false') {
    throw new TalosError(`the annotation ${ANNOTATIONS.substitute} must be "true" or "false"`);
  }
  const asTyped = { data, configPatches, strategicPatches };
  if (choice === undefined && hasPlaceholder(stringifyWithBigInts(asTyped))) {
    const advice = `set the annotation ${ANNOTATIONS.substitute} to "true" to fill it in, or to "false" to keep it as typed`;
    throw invalid(`A patch holds a placeholder such as {{ machine.name }}: ${advice}`, 'SubstitutionUndecided');
  }
  if (choice !== 'true') return asTyped;
  const variables = variablesOf(subject);
  return {
    data: substituteText(data, variables, 'data'),
    configPatches: configPatches.map((operation, index) => ({
      ...operation,
      value: substituteValue(operation.value, variables, `configPatches[${index}]`),
    })),
    strategicPatches: strategicPatches.map(({ label, text }) => ({
      label,
      text: substituteText(text, variables, label),
    })),
  };
}

type Settings = Omit<Exclude<RenderRequest['base'], { type: 'none' }>, 'type' | 'contract' | 'bundle'>;

function settingsOf(subject: Subject): Settings {
  const { metadata, spec: { controlPlaneEndpoint, clusterNetwork } = {} } = subject.cluster;
  const endpoint = validEndpoint(controlPlaneEndpoint);
  if (!endpoint) {
    const message = `Waiting for spec.controlPlaneEndpoint of Cluster ${metadata.name}`;
    throw new Waiting('WaitingForControlPlaneEndpoint', message, { conditions: DATA_SECRET_CONDITIONS });
  }
  return {
    clusterName: metadata.name,
    endpoint,
    kubernetesVersion: machineSpecOf(subject.owner).version || NO_VERSION,
    dnsDomain: clusterNetwork?.serviceDomain,
    podSubnets: clusterNetwork?.pods?.cidrBlocks,
    serviceSubnets: clusterNetwork?.services?.cidrBlocks,
    hostname: hostnameOf(subject),
  };
}

function hostnameOf({ config, owner }: Subject): string | undefined {
  const source = config.spec.hostname?.source;
  if (!source || isPool(owner)) return undefined;
  if (source === 'MachineName') return owner.metadata.name;
  if (source === 'InfrastructureName') return owner.spec.infrastructureRef?.name;
  throw new TalosError(`hostname.source must be ${HOSTNAME_SOURCES.join(' or ')}, or empty`);
}
