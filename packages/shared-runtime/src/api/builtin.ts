import type * as k8s from '@kubernetes/client-node';
import type { JsonObject } from '../base/json.ts';
import { defineKind } from './kind.ts';
import type { KubeObject } from './object.ts';

/** A client-node model as it travels on the wire, where a timestamp is a string. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends object
    ? { [Key in keyof Model]: Wire<Model[Key]> }
    : Model;

/** A client-node model of a whole object, as the API server returns it. */
export type Stored<Model> = KubeObject & Wire<Omit<Model, keyof KubeObject>>;

export type Secret = Stored<k8s.V1Secret>;
export const Secret = defineKind<Secret>({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets' });

export type ConfigMap = Stored<k8s.V1ConfigMap>;
export const ConfigMap = defineKind<ConfigMap>({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' });

export type Namespace = Stored<k8s.V1Namespace>;
export const Namespace = defineKind<Namespace>({
  apiVersion: 'v1',
  kind: 'Namespace',
  plural: 'namespaces',
  namespaced: false,
});

export type Pod = Stored<k8s.V1Pod>;
export const Pod = defineKind<Pod>({ apiVersion: 'v1', kind: 'Pod', plural: 'pods' });

export type Event = Stored<k8s.CoreV1Event>;
export const Event = defineKind<Event>({ apiVersion: 'v1', kind: 'Event', plural: 'events' });

export type Lease = Stored<k8s.V1Lease>;
export const Lease = defineKind<Lease>({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' });

export interface CustomResourceDefinition extends KubeObject {
  spec: {
    group: string;
    scope: string;
    names: Wire<k8s.V1CustomResourceDefinitionNames>;
    versions: ({ name: string; served: boolean; storage: boolean } & JsonObject)[];
    conversion?: Wire<k8s.V1CustomResourceConversion>;
  };
  status?: Wire<k8s.V1CustomResourceDefinitionStatus>;
}
export const CustomResourceDefinition = defineKind<CustomResourceDefinition>({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
});

export const TokenReview = defineKind<Stored<k8s.V1TokenReview>>({
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'TokenReview',
  plural: 'tokenreviews',
  namespaced: false,
});

export const SubjectAccessReview = defineKind<Stored<k8s.V1SubjectAccessReview>>({
  apiVersion: 'authorization.k8s.io/v1',
  kind: 'SubjectAccessReview',
  plural: 'subjectaccessreviews',
  namespaced: false,
});
