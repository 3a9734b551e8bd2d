import {
  annotate,
  beside,
  findOwner,
  holdWhileNeeded,
  indexByReference,
  neededBy,
  onlyCreatesAndDeletes,
  watch,
  type Informer,
  type KubeObject,
  type ObjectGauge,
  type ObjectRef,
  type Reconciler,
  type Watch,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';
import { APPROVE_ANNOTATION, TOKEN_FINALIZER, WORKSPACE_ANNOTATION } from '../api/names.ts';
import type { Managed } from '../api/workspace.ts';
import type { Services } from '../services.ts';
import { mayHaveRun, mayNeedDestroy } from './destroy.ts';

/** Against an outside service, a quick retry only spends the token's rate limit. */
const LONGEST_BACKOFF_MS = 300_000;

export const APPROVAL_GAUGE: ObjectGauge<Managed> = {
  name: 'pentad_approval_waiting_since_seconds',
  help: 'When a plan began to wait for a person.',
  value: ({ status }) => Date.parse(status?.terraform?.awaitingApprovalSince ?? '') / 1000 || undefined,
};

/** From the object alone, since the Cluster may be gone. */
export function clusterRefOf(object: KubeObject): ObjectRef {
  return beside(object, findOwner(object, Cluster)?.name ?? object.metadata.labels?.[CLUSTER_NAME_LABEL] ?? '');
}

/** What the reconcilers of both kinds set alike. `watches` are the kind's own. */
export function commonWiring<T extends Managed>(
  services: Services,
  informer: Informer<T>,
  watches: readonly Watch[],
): Pick<Reconciler<T>, 'for' | 'watches' | 'concurrency' | 'backoff' | 'ownership' | 'annotations' | 'gauges'> {
  const usersOf = indexByReference(informer, 'secret', (object) =>
    secretNames(object).map((name) => beside(object, name)),
  );
  const contenders = (object: Managed): Managed[] =>
    services.contenders.of(object).filter(({ kind }) => kind === informer.kind.kind);
  return {
    for: informer,
    concurrency: services.concurrency,
    backoff: { baseMs: services.timing.pollMs, maxMs: LONGEST_BACKOFF_MS },
    ownership: { movable: true, builtBefore: mayHaveRun, forget: forgetOriginal },
    annotations: [APPROVE_ANNOTATION],
    gauges: [APPROVAL_GAUGE],
    watches: [
      ...watches,
      watch(services.secrets.informer, ({ metadata }) => usersOf(metadata)),
      watch(services.controlPlanes, contenders, onlyCreatesAndDeletes),
      watch(services.pools, contenders, onlyCreatesAndDeletes),
    ],
  };
}

/** Keeps a token for as long as a destroy may need it, also while its namespace is being deleted. */
export function tokenHolder({ secrets, controlPlanes, pools }: Services): Reconciler<KubeObject> {
  const tokenOf = (object: Managed): ObjectRef[] => {
    const { name } = object.spec.token.secretKeyRef;
    return name && mayNeedDestroy(object) ? [beside(object, name)] : [];
  };
  const needs = [neededBy(controlPlanes, tokenOf), neededBy(pools, tokenOf)];
  return holdWhileNeeded({ finalizer: TOKEN_FINALIZER, held: secrets.informer, needs });
}

/** A copy has built nothing, whatever it brought along. */
function forgetOriginal(object: Managed): void {
  annotate(object, WORKSPACE_ANNOTATION, undefined);
  delete object.spec.controlPlaneEndpoint;
  delete object.spec.providerIDList;
  object.status = {};
}

function secretNames({ spec: { token, variables = [] } }: Managed): string[] {
  const references = [token.secretKeyRef, ...variables.map(({ valueFrom }) => valueFrom?.secretKeyRef)];
  return references.flatMap((reference) => reference?.name ?? []);
}
