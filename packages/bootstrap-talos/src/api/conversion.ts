import type { Conversion, KubeObject } from '@pentad/shared-runtime';
import type { Status, V1alpha3Status } from './status.ts';

/** Each field of one version has a place in the other, so nothing needs to ride along in an annotation. */
export const v1alpha3Conversion: Conversion<
  KubeObject & { status?: V1alpha3Status },
  KubeObject & { status?: Status }
> = {
  toHub: (object) => ({ ...object, status: object.status && statusToHub(object.status) }),
  fromHub: (object) => ({ ...object, status: object.status && statusFromHub(object.status) }),
};

function statusToHub(status: V1alpha3Status): Status {
  const { ready, conditions, failureReason, failureMessage, v1beta2Status, ...shared } = status;
  return {
    ...shared,
    conditions: v1beta2Status?.conditions,
    initialization: unlessEmpty({ dataSecretCreated: ready }),
    deprecated: unlessEmpty({ v1beta: unlessEmpty({ conditions, failureReason, failureMessage }) }),
  };
}

function statusFromHub({ conditions, initialization, deprecated, ...shared }: Status): V1alpha3Status {
  return {
    ...shared,
    ...deprecated?.v1beta,
    ready: initialization?.dataSecretCreated,
    v1beta2Status: unlessEmpty({ conditions }),
  };
}

function unlessEmpty<T extends object>(fields: T): T | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
