import {
  annotate,
  CustomResourceDefinition,
  defineKind,
  edit,
  keyOf,
  isOwnedBy,
  removeFinalizer,
  resourceName,
  stringMap,
  type Kind,
  type KubeObject,
  type Run,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import {
  GROUP_TAGS_ANNOTATION,
  LEDGER_ANNOTATION,
  OLD_TAGS_ANNOTATION,
  PRE_PAUSE_POLICY_ANNOTATION,
} from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import { readJson, writeJson } from '../engine/annotations.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Layout } from './layout.ts';

// The Go provider leaves some resources to Azure Service Operator, whose objects must stop acting before we start.

export const POLICY_ANNOTATION = 'serviceoperator.azure.com/reconcile-policy';
export const OPERATOR_FINALIZER = 'serviceoperator.azure.com/finalizer';

const kindOf = (apiVersion: string, kind: string): Kind =>
  defineKind({ apiVersion, kind, plural: `${kind.toLowerCase()}s` });

export const NETWORK_KINDS = [
  kindOf('resources.azure.com/v1api20200601', 'ResourceGroup'),
  ...['VirtualNetwork', 'VirtualNetworksSubnet'].map((kind) => kindOf('network.azure.com/v1api20201101', kind)),
  ...['NatGateway', 'PrivateEndpoint', 'BastionHost', 'PrivateLinkService'].map((kind) =>
    kindOf('network.azure.com/v1api20220701', kind),
  ),
];

export const OperatorCluster = kindOf('containerservice.azure.com/v1api20231001', 'ManagedCluster');
export const OperatorPool = kindOf('containerservice.azure.com/v1api20231001', 'ManagedClustersAgentPool');
export const AKS_KINDS = [
  OperatorCluster,
  kindOf('containerservice.azure.com/v1api20230315preview', 'FleetsMember'),
  kindOf('kubernetesconfiguration.azure.com/v1api20230501', 'Extension'),
];
export const AGENT_POOL_KINDS = [OperatorPool];
export const OPERATOR_KINDS = [...NETWORK_KINDS, ...AKS_KINDS, ...AGENT_POOL_KINDS];
/** Those that the controller's own role lets it apply for the AzureASOManaged kinds. */
export const EMBEDDED_KINDS = [
  ...OPERATOR_KINDS,
  kindOf('containerservice.azure.com/v1api20240901', 'MaintenanceConfiguration'),
];

/** Any other version would need a conversion webhook, which may have gone with the Go provider. */
export function atStoredVersion({ group, kind }: Kind, crd: CustomResourceDefinition | undefined): Kind | undefined {
  const version = crd?.spec.versions.find(({ storage }) => storage)?.name;
  return version ? kindOf(`${group}/${version}`, kind) : undefined;
}

interface Found {
  kind: Kind;
  object: KubeObject;
}

async function operatorObjects({ client, object: owner }: Run<KubeObject>, kinds: readonly Kind[]): Promise<Found[]> {
  const lists = kinds.map(async (known) => {
    const kind = atStoredVersion(known, await client.find(CustomResourceDefinition, { name: resourceName(known) }));
    if (!kind) return [];
    const objects = await client.list(kind, { namespace: owner.metadata.namespace });
    return objects.filter((object) => isOwnedBy(object, owner)).map((object) => ({ kind, object }));
  });
  return (await Promise.all(lists)).flat();
}

/** The operator manages unless it is told otherwise. */
export const policyOf = ({ metadata }: KubeObject): string => metadata.annotations?.[POLICY_ANNOTATION] ?? 'manage';

function azureNameOf(object: KubeObject): string {
  const name = valueAt(object, ['spec', 'azureName']);
  return typeof name === 'string' && name ? name : object.metadata.name;
}

interface Inheritance {
  layout: Layout;
  ledger: Ledger;
  fromGoProvider: boolean;
  extensionId?: (name: string) => string;
}

/** Takes each object's resources from the operator, once in a process. */
export class Takeovers {
  readonly #kinds: readonly Kind[];
  readonly #done = new Set<string>();

  constructor(kinds: readonly Kind[]) {
    this.#kinds = kinds;
  }

  async ensure(run: Run<KubeObject>, inheritance?: Inheritance): Promise<void> {
    const key = keyOf(run.object.metadata);
    if (this.#done.has(key)) return;
    await takeOver(run, this.#kinds, inheritance);
    if (inheritance) await run.flush();
    this.#done.add(key);
  }

  forget(key: string): void {
    this.#done.delete(key);
  }
}

/** Stops the operator's objects. A cluster that comes from the Go provider takes from them what nothing else records. */
async function takeOver(run: Run<KubeObject>, kinds: readonly Kind[], inheritance?: Inheritance): Promise<void> {
  const inherits = inheritance?.fromGoProvider && run.object.metadata.annotations?.[LEDGER_ANNOTATION] === undefined;
  for (const found of await operatorObjects(run, kinds)) {
    const { object } = found;
    const policy = policyOf(object);
    if (policy !== 'skip') {
      await edit(run.client, found, (copy) => {
        annotate(copy, PRE_PAUSE_POLICY_ANNOTATION, policy);
        annotate(copy, POLICY_ANNOTATION, 'skip');
      });
    }
    const former = policy === 'skip' ? object.metadata.annotations?.[PRE_PAUSE_POLICY_ANNOTATION] : policy;
    if (inherits && former === 'manage') inherit(run.object, found, inheritance);
  }
}

function inherit(
  owner: KubeObject,
  { kind: { kind }, object }: Found,
  { layout, ledger, extensionId }: Inheritance,
): void {
  const name = azureNameOf(object);
  const fleet = valueAt(object, ['spec', 'owner', 'armId']);
  if (kind === 'VirtualNetworksSubnet') ledger.add([layout.subnet(name)]);
  if (kind === 'Extension' && extensionId) ledger.add([extensionId(name)]);
  if (kind === 'FleetsMember' && typeof fleet === 'string') ledger.add([`${fleet}/members/${name}`]);
  if (kind === 'ManagedCluster' || (kind === 'ResourceGroup' && sameText(name, layout.spec.resourceGroup))) {
    const tags = readJson(object, OLD_TAGS_ANNOTATION, stringMap());
    if (tags) writeJson(owner, GROUP_TAGS_ANNOTATION, tags);
  }
}

/** With the operator gone, its finalizer would keep these objects, and so their namespace, for ever. */
export async function releaseOperatorObjects(run: Run<KubeObject>, kinds: readonly Kind[]): Promise<void> {
  for (const found of await operatorObjects(run, kinds)) {
    if (policyOf(found.object) !== 'skip') continue;
    await edit(run.client, found, (copy) => removeFinalizer(copy, OPERATOR_FINALIZER));
  }
}
