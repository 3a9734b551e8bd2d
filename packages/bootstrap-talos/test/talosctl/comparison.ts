import { isDeepStrictEqual } from 'node:util';
import { TalosError } from '../../src/talos/index.ts';
import { baseAt, render } from './configs.ts';
import { explain } from './differences.ts';
import { PatchGenerator } from './patch-generator.ts';
import { documentsOf, patchConfig, Refusal } from './talosctl.ts';

function drawCase(seed: number) {
  const draw = new PatchGenerator(seed);
  const style = draw.pick(['mainPatches', 'mainPatches', 'documentPatches', 'documentPatches', 'jsonPatches']);
  // talosctl takes JSON patches only for a single document.
  const version = draw.pick(style === 'jsonPatches' ? ['v1.3', 'v1.11'] : ['v1.11', 'v1.12']);
  return { version, type: draw.pick(['controlplane', 'controlplane', 'worker']), patches: draw[style]() };
}

function messageOf(error, expected) {
  if (error instanceof expected) return error.message;
  throw error;
}

function mismatches(ours, theirs, path = ''): string[] {
  if (isDeepStrictEqual(ours, theirs)) return [];
  if (ours && theirs && typeof ours === 'object' && typeof theirs === 'object') {
    const keys = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])];
    if (keys.length > 0) return keys.flatMap((key) => mismatches(ours[key], theirs[key], `${path}/${key}`));
  }
  const [left, right] = [ours, theirs].map((value) => JSON.stringify(value)?.slice(0, 200));
  return [`${path}: ours ${left}, talosctl ${right}`];
}

const unpatched = new Map<string, string>();

function textOf(version: string, type: string) {
  const key = `${version} ${type}`;
  if (!unpatched.has(key)) unpatched.set(key, render(baseAt(version, { type })).text);
  return unpatched.get(key);
}

/** The verdict is `same`, `both refuse`, the name of a listed difference, or `unexplained`. */
export async function compareCase(seed: number) {
  const { version, type, patches } = drawCase(seed);
  const base = baseAt(version, { type });
  const theirs = await patchConfig(textOf(version, type), patches).then(documentsOf, (error) =>
    messageOf(error, Refusal),
  );
  let ours;
  try {
    ours = render(base, patches).documents;
  } catch (error) {
    ours = messageOf(error, TalosError);
  }
  if (typeof ours === 'string' && typeof theirs === 'string') return { verdict: 'both refuse', ours, theirs };
  const details = mismatches(ours, theirs);
  if (details.length === 0) return { verdict: 'same' };
  return { verdict: explain(ours, theirs, patches) ?? 'unexplained', seed, version, type, patches, details };
}
