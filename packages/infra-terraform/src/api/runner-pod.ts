// Names inside and around a runner Pod.
import type { V1Deployment, V1PodDisruptionBudget } from '@kubernetes/client-node';
import { defineKind, type KubeObject, type ObjectRef, type Stored } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { GROUP } from './names.ts';

export const PodDisruptionBudget = defineKind<Stored<V1PodDisruptionBudget>>({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
});

export type Deployment = Stored<V1Deployment>;
export const Deployment = defineKind<Deployment>({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' });

export const CONTAINER = 'tf-runner';
export const INSTALLER = 'install-runner';
export const SUBDOMAIN = 'tf-runner';

/** tofu-controller's runners and their TLS Secrets have it too. */
export const RUNNER_LABEL = `${GROUP}/terraform`;
export const TLS_SECRET_LABEL = 'tf.weave.works/tls-secret-name';
/** The Pod's hostname, which no other Pod ever has. */
export const RUNNER_ID_LABEL = `${GROUP}/runner-id`;
export const PROTOCOL_ANNOTATION = `${GROUP}/runner-protocol`;
export const PROTOCOL = 'v1';
export const SPEC_HASH_ANNOTATION = `${GROUP}/runner-spec-hash`;

/** The bundle, in the runner image. */
export const BUNDLE = '/app/runner.mjs';
/** Where the runner is copied to, for a user's own image. */
export const INSTALL_FOLDER = '/pentad';
export const INSTALLED = { loader: 'loader', libraries: 'lib', node: 'node', runner: 'runner.mjs' };

export function podRef({ metadata: { namespace, name } }: KubeObject): ObjectRef {
  const short = name.length > 243 ? `${name.slice(0, 226).replace(/\W+$/, '')}-${sha256(name).slice(0, 16)}` : name;
  return { namespace, name: `${short}-tf-runner` };
}
