import { MIB } from '@pentad/shared-runtime/data';

/** Bounds on what users hand in. `docs/patches.md` states them. */
export const LIMITS = {
  /** Of one patch, and of the finished config: all that a Secret can hold. */
  bytes: MIB,
  depth: 64,
  /** Values in one text, each use of an alias counted in full. */
  values: 50_000,
  documents: 500,
  patches: 200,
  /** Of all patches together. */
  allPatchBytes: 2 * MIB,
  allPatchValues: 100_000,
  /** JSON operations in one patch, or deletions in one document. */
  operations: 2000,
  warnings: 20,
} as const;
