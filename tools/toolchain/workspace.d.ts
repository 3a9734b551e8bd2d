/** The root of the checkout. */
export const ROOT: string;

/** A failure that the user can put right. Commands print its message and no stack trace. */
export class UserError extends Error {}

export function packageDirectory(name: string): string;

/** The folders of `packages/` that declare a provider. */
export function providerNames(): string[];

/** Checks the values of `--provider`. Choosing none means all. */
export function selectProviders(chosen?: readonly string[]): string[];

/** Readers see the old file or the new one, never a part. Makes the folder if need be. */
export function writeAtomically(file: string, contents: string | Uint8Array, mode?: number): Promise<void>;
export function commandPackages(): string[];
export function commandsOf(name: string): [command: string, bundle: string][];
