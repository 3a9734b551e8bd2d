import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { CustomResourceDefinition, Stalled, type Job } from '@pentad/shared-runtime';
import { formatBytes, MIB, valueAt } from '@pentad/shared-runtime/data';
import { describeManifest, isKind, SMALL_YAML_LENGTH, type Manifest } from './manifest.ts';
import { readComponents, render, type RenderSettings } from './render.ts';
import type { Variables } from './substitute.ts';

/** The API server takes no larger request. */
const MAX_OBJECT_LENGTH = 3 * MIB;
const MAX_OBJECTS = 5000;
const TIMEOUT_MS = 120_000;

// Objects travel as JSON text, one by one: a whole bundle as one value would stall the thread that receives it.

interface Components {
  objects: string[];
  /** Each object's type and name, and what a CRD defines. */
  outlines: Manifest[];
}

export const READ_COMPONENTS: Job<{ texts: string[]; variables: Variables; secret: string }, Components> = {
  name: 'reading the components',
  timeoutMs: TIMEOUT_MS,
  isSmall({ texts, variables }) {
    const text = texts.join('');
    const longest = Math.max(0, ...[...variables.values()].map(({ length }) => length));
    return text.length <= SMALL_YAML_LENGTH && text.length + longest * text.split('$').length <= SMALL_YAML_LENGTH;
  },
  run({ texts, variables, secret }) {
    const objects = readComponents(texts, variables, secret);
    return { objects: serialized(objects), outlines: objects.map(outlineOf) };
  },
};

interface Rendering extends Omit<RenderSettings, 'isNamespaced' | 'onUnmatchedPatch'> {
  objects: string[];
  /** As `typeOf` names them. */
  clusterScoped: string[];
}

export const RENDER_COMPONENTS: Job<Rendering, { objects: string[]; unmatchedPatches: string[] }> = {
  name: 'rendering the components',
  timeoutMs: TIMEOUT_MS,
  isSmall: ({ objects, provider }) =>
    objects.reduce((sum, { length }) => sum + length, 0) <= SMALL_YAML_LENGTH &&
    JSON.stringify(provider.spec).length <= SMALL_YAML_LENGTH / 10,
  run({ objects, clusterScoped, ...settings }) {
    const unmatchedPatches: string[] = [];
    const rendered = render(
      objects.map((text) => JSON.parse(text) as Manifest),
      {
        ...settings,
        isNamespaced: (object) => !clusterScoped.includes(typeOf(object)),
        onUnmatchedPatch: (field) => unmatchedPatches.push(field),
      },
    );
    return { objects: serialized(rendered), unmatchedPatches };
  },
};

export function typeOf({ apiVersion, kind }: Manifest): string {
  return `${kind} in ${apiVersion}`;
}

export async function receive(texts: readonly string[]): Promise<Manifest[]> {
  const objects = [];
  for (const text of texts) {
    objects.push(JSON.parse(text) as Manifest);
    await yieldToOthers();
  }
  return objects;
}

function serialized(objects: readonly Manifest[]): string[] {
  const tooLarge = (problem: string): Stalled => new Stalled('LimitExceeded', problem);
  if (objects.length > MAX_OBJECTS) throw tooLarge(`The components have more than the limit of ${MAX_OBJECTS} objects`);
  return objects.map((object) => {
    const text = JSON.stringify(object);
    if (text.length <= MAX_OBJECT_LENGTH) return text;
    throw tooLarge(`${describeManifest(object)} is larger than the limit of ${formatBytes(MAX_OBJECT_LENGTH)}`);
  });
}

function outlineOf(object: Manifest): Manifest {
  const { apiVersion, kind, metadata } = object;
  const fields = isKind(object, CustomResourceDefinition) ? ['group', 'scope', 'names'] : [];
  const spec = Object.fromEntries(fields.map((field) => [field, valueAt(object, ['spec', field])]));
  return { apiVersion, kind, metadata: { name: metadata.name }, spec };
}
