import { shorten, TalosError } from './error.ts';

/** The Talos minor version whose config layout and defaults are generated. */
export interface Contract {
  readonly major: number;
  readonly minor: number;
}

export const DEFAULT_CONTRACT: Contract = { major: 1, minor: 13 };

/** An empty version means the default contract. */
export function parseContract(talosVersion: string): Contract {
  if (talosVersion === '') return DEFAULT_CONTRACT;
  const match = /^v?(\d{1,9})\.(\d{1,9})(?:$|\.)/.exec(talosVersion);
  if (!match) throw new TalosError(`"${shorten(talosVersion)}" is not a Talos version such as v1.13 or v1.13.2`);
  return { major: Number(match[1]), minor: Number(match[2]) };
}

export function formatContract({ major, minor }: Contract): string {
  return `v${major}.${minor}`;
}

export function isAtLeast(contract: Contract, version: string): boolean {
  const other = parseContract(version);
  return (contract.major - other.major || contract.minor - other.minor) >= 0;
}
