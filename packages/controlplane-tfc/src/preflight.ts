import {
  beside,
  Cluster,
  CLUSTER_SECRET_TYPE,
  finding,
  findOwner,
  keyOf,
  kubeconfigSecretName,
  Secret,
  type Finding,
  type Survey,
} from '@pentad/shared-runtime';
import { FALLBACK_TOKEN } from './api/names.ts';
import { TFCManagedControlPlane, TFCManagedMachinePool } from './api/resources.ts';
import type { Managed } from './api/workspace.ts';
import { holderAmong, workspaceKey } from './runs/claims.ts';

export async function* preflight(survey: Survey): AsyncGenerator<Finding> {
  const controlPlanes = await survey.objects(TFCManagedControlPlane);
  const all: Managed[] = [...controlPlanes, ...(await survey.objects(TFCManagedMachinePool))];
  const byWorkspace = Map.groupBy(all, workspaceKey);
  for (const object of all) {
    const holder = holderAmong(byWorkspace.get(workspaceKey(object)) ?? []);
    if (holder && holder !== object) {
      const other = `${holder.kind} ${keyOf(holder.metadata)}`;
      yield finding('blocker', object, `Shares its workspace with ${other}; move its state to a workspace of its own`);
    }
    if (!object.spec.autoApply) {
      yield finding('change', object, 'autoApply: false takes effect: changes and the destroy will wait for a person');
    }
    if (object.status?.terraform?.runStatus === 'errored') {
      yield finding('hazard', object, 'Its last run failed, and will be tried again');
    }
    yield* aboutToken(survey, object);
  }
  for (const controlPlane of controlPlanes) yield* aboutKubeconfig(survey, controlPlane);
}

async function* aboutToken(survey: Survey, object: Managed): AsyncGenerator<Finding> {
  const { name = '', key } = object.spec.token.secretKeyRef;
  const named = name ? await survey.find(Secret, beside(object, name)) : undefined;
  const fallback = (await survey.find(Secret, beside(object, FALLBACK_TOKEN.name)))?.data?.[FALLBACK_TOKEN.key];
  const token = named ? named.data?.[key] : fallback;
  if (!token)
    yield finding('blocker', object, `Has no token: create the key ${key} in Secret "${name}". TFE_TOKEN is not read`);
  else if (token !== fallback)
    yield finding('change', object, `Will use the token in Secret ${name}, which was ignored`);
}

async function* aboutKubeconfig(survey: Survey, controlPlane: Managed): AsyncGenerator<Finding> {
  const old = await survey.find(Secret, beside(controlPlane, kubeconfigSecretName(controlPlane.metadata.name)));
  if (!old || old.type === CLUSTER_SECRET_TYPE) return;
  const wanted = kubeconfigSecretName(findOwner(controlPlane, Cluster)?.name ?? controlPlane.metadata.name);
  const fate = wanted === old.metadata.name ? "made anew with Cluster API's type" : `joined by Secret ${wanted}`;
  yield finding('change', old, `Will be ${fate}`);
}
