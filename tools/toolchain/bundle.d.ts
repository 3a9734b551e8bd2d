/** Bundles `entry` into one file that needs only Node, and returns `outfile`. */
export function bundle(entry: string, outfile: string): Promise<string>;

/** Builds `dist/main.mjs` and each of the package's `pentad.entries`. Returns their paths, the main one first. */
export function buildPackage(directory: string): Promise<[string, ...string[]]>;
