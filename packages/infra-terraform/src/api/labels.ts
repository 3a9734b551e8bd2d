import { sha256 } from '@pentad/shared-runtime/data';

const MAX_LABEL_LENGTH = 63;
/** Leaves room for the number of a chunk. */
const MAX_NAME_LENGTH = 249;

/** Fits any name into a label's value, in the way that tfctl expects. */
export function labelValue(name: string): string {
  const isValid = name.length <= MAX_LABEL_LENGTH && /^[a-z\d]([\w.-]*[a-z\d])?$/i.test(name);
  return isValid ? name : `${name.replace(/^[\W_]|[^\w.-]/g, 'x').slice(0, 46)}-${sha256(name).slice(0, 16)}`;
}

export function isObjectName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && name.split('.').every((part) => /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(part));
}

/** A name that the API server takes, which is the given one if it can be. */
export function objectName(name: string): string {
  if (isObjectName(name)) return name;
  return `${name
    .toLowerCase()
    .replace(/[^a-z\d]/g, '-')
    .slice(0, 200)}-${sha256(name).slice(0, 16)}`;
}
