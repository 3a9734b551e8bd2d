import { annotate, encodeSecretData, isOwnedBy, ownerReference, type Secret } from '@pentad/shared-runtime';
import { sortedEntries, tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { CAPIProvider } from '../api/capi-provider.ts';
import { CREATED_ANNOTATION, WRITTEN_KEYS_ANNOTATION } from '../api/names.ts';

/** By CAPIProvider, the keys that it wrote. Several may share one Secret. */
type Claims = Record<string, string[]>;

const claimsSchema = z.record(z.string(), z.array(z.string()));

function claimsIn({ metadata }: Pick<Secret, 'metadata'>): Claims | undefined {
  return claimsSchema.safeParse(tryParseJson(metadata.annotations?.[WRITTEN_KEYS_ANNOTATION] ?? '')).data;
}

export function isWrittenBy(secret: Secret, { metadata }: CAPIProvider): boolean {
  return Object.hasOwn(claimsIn(secret) ?? {}, metadata.name);
}

/** Whether it has a key that no CAPIProvider wrote. */
export function hasUserKeys(secret: Secret): boolean {
  const written = Object.values(claimsIn(secret) ?? {}).flat();
  return Object.keys(secret.data ?? {}).some((key) => !written.includes(key));
}

/** Puts our values into the Secret, in place, and drops those that we no longer have. A user's keys are not touched. */
export function writeValues(secret: Secret, provider: CAPIProvider, values: Record<string, string>): void {
  const { name, uid } = provider.metadata;
  const known = claimsIn(secret);
  // The Go controller kept no list, but it wrote the same keys, and made itself the owner.
  const inherited =
    !known && isOwnedBy(secret, provider) ? Object.keys({ ...provider.status?.variables, ...values }) : [];
  const { [name]: written = inherited, ...others } = known ?? {};
  const claimants = (key: string): string[] => Object.keys(others).filter((other) => others[other]?.includes(key));
  const isUsers = (key: string): boolean =>
    Object.hasOwn(secret.data ?? {}, key) && !written.includes(key) && claimants(key).length === 0;
  const keys = Object.keys(values)
    .filter((key) => !isUsers(key))
    .sort();

  const kept = Object.entries(secret.data ?? {}).filter(([key]) => !written.includes(key) || claimants(key).length > 0);
  // Where providers disagree, the first by name keeps the key. Each renders with its own value all the same.
  const ours = Object.entries(values).filter(
    ([key]) => keys.includes(key) && claimants(key).every((other) => name < other),
  );
  secret.data = { ...Object.fromEntries(kept), ...encodeSecretData(Object.fromEntries(ours)) };
  const claims = sortedEntries(keys.length > 0 ? { ...others, [name]: keys } : others);
  annotate(secret, WRITTEN_KEYS_ANNOTATION, JSON.stringify(Object.fromEntries(claims)));

  // An owned Secret is deleted with the provider, so only one with nothing of a user's in it may be.
  const references = secret.metadata.ownerReferences ?? [];
  if (hasUserKeys(secret) && isOwnedBy(secret, provider)) {
    secret.metadata.ownerReferences = references.filter((owner) => owner.uid !== uid);
  } else if (!hasUserKeys(secret) && keys.length > 0 && references.length === 0 && isMadeByUs(secret)) {
    secret.metadata.ownerReferences = [ownerReference(provider)];
  }
}

function isMadeByUs(secret: Secret): boolean {
  return secret.metadata.annotations?.[CREATED_ANNOTATION] === 'true';
}
