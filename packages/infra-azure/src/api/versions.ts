export const bareVersion = (version: string): string => version.replace(/^v/, '');

/** Sorts as text in the order of the numbers. AKS also takes versions that semver refuses, such as 1.34. */
const sortKey = (version: string): string => bareVersion(version).replace(/\d+/g, (digits) => digits.padStart(9, '0'));

export function isNewer(a: string | undefined, than: string | undefined): boolean {
  return Boolean(a && than && sortKey(a) > sortKey(than));
}

/** Without its `v`. */
export function newest(...versions: (string | undefined)[]): string | undefined {
  const found = versions.reduce((best, each) => (!best || isNewer(each, best) ? each : best), undefined);
  return found ? bareVersion(found) : undefined;
}
