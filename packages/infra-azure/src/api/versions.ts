export const bareVersion = (version: string): string => version.replace(/^v/, '');

const collator = new Intl.Collator('en', { numeric: true });

export function isNewer(a: string | undefined, than: string | undefined): boolean {
  return Boolean(a && than && collator.compare(bareVersion(a), bareVersion(than)) > 0);
}

/** Without its `v`. */
export function newest(...versions: (string | undefined)[]): string | undefined {
  return versions
    .flatMap((each) => (each ? [bareVersion(each)] : []))
    .sort(collator.compare)
    .at(-1);
}
