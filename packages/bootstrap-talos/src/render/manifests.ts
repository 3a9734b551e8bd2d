import { encodeSecretData, parseWith, Secret, SetupError, stringMap, type ObjectRef } from '@pentad/shared-runtime';
import { Cluster, CONTROL_PLANE_LABEL, Machine, validEndpoint } from '@pentad/shared-runtime/cluster-api';
import { closestName, isJsonObject, isList, valueAt } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { TalosConfig } from '../api/resources.ts';
import { specSchema } from '../api/spec.ts';
import type { Owner, Subject } from '../talosconfig/subject.ts';
import { EXAMPLE_ENDPOINT, EXAMPLE_KUBERNETES_VERSION, stored } from '../talosconfig/trial.ts';

const KINDS = ['TalosConfig', 'TalosConfigTemplate', 'TalosControlPlane'];

const metadataSchema = z.object({
  name: z.string().default('example'),
  namespace: z.string().default('default'),
  labels: stringMap().optional(),
  annotations: stringMap().optional(),
});
const manifestSchema = z.looseObject({ kind: z.string(), metadata: metadataSchema.prefault({}) });
type Manifest = z.output<typeof manifestSchema>;

const reference = z.object({ apiGroup: z.string().default(''), kind: z.string(), name: z.string() });
const machineSpecSchema = z.object({
  clusterName: z.string().default(''),
  version: z.string().optional(),
  failureDomain: z.string().optional(),
  infrastructureRef: reference.optional(),
  bootstrap: z.object({}).default({}),
});
const cidrs = z.object({ cidrBlocks: z.array(z.string()).optional() }).optional();
const clusterSpecSchema = z.object({
  controlPlaneEndpoint: z.object({ host: z.string().optional(), port: z.int().optional() }).optional(),
  clusterNetwork: z.object({ serviceDomain: z.string().optional(), pods: cidrs, services: cidrs }).optional(),
});
const secretSchema = z.object({ data: stringMap().default({}), stringData: stringMap().default({}) });

/** A place in the input that holds the spec of a TalosConfig. */
export interface Candidate {
  name: string;
  title: string;
  source: Manifest;
  spec: unknown;
}

const at = (root: unknown, path: string): unknown => valueAt(root, path.split('.'));

/** Manifests as a user would apply them. What they leave out gets example values. */
export class Manifests {
  readonly #all: Manifest[];

  constructor(documents: readonly unknown[]) {
    this.#all = documents
      .flatMap((document) => {
        const items = at(document, 'items');
        return isList(items) ? items : [document];
      })
      .map((document, index) => parseWith(manifestSchema, document, `document ${index + 1}`));
  }

  candidates(): Candidate[] {
    return this.#all.flatMap((source) => {
      const { name } = source.metadata;
      const found = (path: string, note = ''): Candidate[] => {
        const spec = at(source, path);
        return note && spec === undefined ? [] : [{ name, title: `${source.kind} ${name}${note}`, source, spec }];
      };
      const meant = KINDS.includes(source.kind) ? undefined : closestName(source.kind, KINDS);
      if (meant) throw new SetupError(`${name} has the unknown kind ${source.kind}; did you mean ${meant}?`);
      if (source.kind === 'TalosConfig') return found('spec');
      if (source.kind === 'TalosConfigTemplate') return found('spec.template.spec');
      if (source.kind !== 'TalosControlPlane') return [];
      return ['init', 'controlplane'].flatMap((role) => found(`spec.controlPlaneConfig.${role}`, ` (${role})`));
    });
  }

  subjectOf({ source, spec }: Candidate): Subject {
    refuseUnknownFields(spec);
    const owner = this.#ownerOf(source);
    const templated = parseWith(metadataSchema, at(source, 'spec.template.metadata') ?? {}, 'spec.template.metadata');
    const annotations = source.kind === 'TalosConfig' ? source.metadata.annotations : templated.annotations;
    const config = {
      ...stored(TalosConfig, { ...source.metadata, annotations }),
      spec: parseWith(specSchema, spec, 'its spec'),
    };
    return { config, owner, cluster: this.#clusterOf(source, owner.spec.clusterName) };
  }

  secret({ namespace, name }: ObjectRef): Secret | undefined {
    const found = this.#inNamespace(namespace, 'Secret').find(({ metadata }) => metadata.name === name);
    if (!found) return undefined;
    const { data, stringData } = parseWith(secretSchema, found, `Secret ${name}`);
    return { ...stored(Secret, found.metadata), data: { ...data, ...encodeSecretData(stringData) } };
  }

  #ownerOf(source: Manifest): Owner {
    if (source.kind === 'TalosControlPlane') {
      const fields = {
        version: at(source, 'spec.version'),
        infrastructureRef: at(source, 'spec.infrastructureTemplate'),
      };
      const metadata = { ...source.metadata, labels: { [CONTROL_PLANE_LABEL]: '' } };
      return { ...stored(Machine, metadata), spec: parseWith(machineSpecSchema, fields, 'its spec') };
    }
    const specOf = (user: Manifest): unknown => at(user, user.kind === 'Machine' ? 'spec' : 'spec.template.spec');
    const user = this.#inNamespace(source.metadata.namespace, 'Machine', 'MachinePool', 'MachineDeployment').find(
      (each) =>
        at(specOf(each), 'bootstrap.configRef.kind') === source.kind &&
        at(specOf(each), 'bootstrap.configRef.name') === source.metadata.name,
    );
    const { kind, metadata } = user ?? source;
    const spec = parseWith(
      machineSpecSchema,
      user ? specOf(user) : { version: EXAMPLE_KUBERNETES_VERSION },
      `${kind} ${metadata.name}`,
    );
    const object = stored(Machine, metadata);
    if (kind === 'MachinePool') return { ...object, kind, spec: { clusterName: spec.clusterName, template: { spec } } };
    return { ...object, spec };
  }

  #clusterOf(source: Manifest, name: string): Cluster {
    const { namespace } = source.metadata;
    const found = this.#inNamespace(namespace, 'Cluster').find((each) =>
      name ? each.metadata.name === name : source.kind !== 'TalosControlPlane' || refersToControlPlane(each, source),
    );
    const metadata = found?.metadata ?? { namespace, name: name || 'example' };
    const spec = parseWith(clusterSpecSchema, found?.spec ?? {}, `Cluster ${metadata.name}`);
    const controlPlaneEndpoint = validEndpoint(spec.controlPlaneEndpoint) ?? EXAMPLE_ENDPOINT;
    return { ...stored(Cluster, metadata), spec: { ...spec, controlPlaneEndpoint } };
  }

  #inNamespace(namespace: string | undefined, ...kinds: string[]): Manifest[] {
    return this.#all.filter(({ kind, metadata }) => kinds.includes(kind) && metadata.namespace === namespace);
  }
}

function refersToControlPlane(cluster: Manifest, controlPlane: Manifest): boolean {
  return at(cluster, 'spec.controlPlaneRef.name') === controlPlane.metadata.name;
}

/** The API server would drop a mistyped field, and with it a patch that the reviewer expects to see. */
function refuseUnknownFields(spec: unknown): void {
  const known = Object.keys(specSchema.shape);
  const unknown = Object.keys(isJsonObject(spec) ? spec : {}).find((field) => !known.includes(field));
  if (unknown === undefined) return;
  const guess = closestName(unknown, known);
  throw new Error(`its spec has the unknown field ${unknown}${guess ? `; did you mean ${guess}?` : ''}`);
}
