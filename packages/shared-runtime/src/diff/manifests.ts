import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { parseWith, SetupError } from '../base/errors.ts';
import { isList, valueAt } from '../base/json.ts';
import { decodeText } from '../base/text.ts';
import { parseYamlDocuments } from '../base/yaml.ts';

const manifestSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
});

export type UserManifest = z.output<typeof manifestSchema>;

/** Reads files, folders and `-` as `kubectl apply -f` does. */
export async function readManifests(sources: readonly string[], { recursive = false } = {}): Promise<UserManifest[]> {
  const manifests = [];
  for (const file of (await Promise.all(sources.map((source) => filesIn(source, recursive)))).flat()) {
    const subject = file === '-' ? 'the standard input' : file;
    const text = decodeText(await (file === '-' ? buffer(process.stdin) : readFile(file)));
    for (const [index, document] of parseYamlDocuments(text, subject).entries()) {
      const items = valueAt(document, ['items']);
      if (valueAt(document, ['kind']) === 'Kustomization' && !valueAt(document, ['metadata', 'name'])) {
        throw new SetupError(`${subject} is for kustomize: pipe \`kubectl kustomize\` into \`-f -\``);
      }
      for (const item of isList(items) ? items : [document]) {
        manifests.push(parseWith(manifestSchema, item, `document ${index + 1} of ${subject}`));
      }
    }
  }
  if (manifests.length === 0) throw new SetupError(`found no manifest in ${sources.join(', ')}`);
  return manifests;
}

async function filesIn(source: string, recursive: boolean): Promise<string[]> {
  if (source === '-') return [source];
  if (!existsSync(source)) throw new SetupError(`there is no file or folder ${source}`);
  if (!(await stat(source)).isDirectory()) return [source];
  const names = (await readdir(source, { recursive })).filter((name) => /\.(ya?ml|json)$/.test(name));
  return names.sort().map((name) => path.join(source, name));
}
