import { BREAK_THE_GLASS } from './names.ts';
import type { Terraform } from './resources.ts';

/** Starts the ID of a session's step, by which a later controller knows it. */
export const GLASS_STEP = 'break-glass-';

export const MAX_GLASS_MS = 8 * 3_600_000;

export function wantsGlassBroken({ metadata, spec }: Terraform): boolean {
  return spec.breakTheGlass === true || metadata.annotations?.[BREAK_THE_GLASS] !== undefined;
}
