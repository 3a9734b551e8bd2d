import { keyOf } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';
import { isBuiltBefore, lineageOf } from '../api/state-memo.ts';
import { neverApplies } from '../plans/approval.ts';
import { specifiedSecret } from './secrets.ts';

/** Another object that an earlier controller let apply to the same state. */
export function rivalOf(object: Terraform, all: Terraform[], state = object.status?.state): string | undefined {
  const [lineage, secret] = [lineageOf(state), specifiedSecret(object)];
  const sharesState = (other: Terraform): boolean =>
    (lineage !== undefined && lineageOf(other.status?.state) === lineage) ||
    (secret !== undefined &&
      other.metadata.namespace === object.metadata.namespace &&
      specifiedSecret(other) === secret);
  const rival = all.find(
    (other) =>
      other.metadata.uid !== object.metadata.uid && isBuiltBefore(other) && !neverApplies(other) && sharesState(other),
  );
  return rival && keyOf(rival.metadata);
}
