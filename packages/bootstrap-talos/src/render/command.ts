import { createReadStream } from 'node:fs';
import { describeError, flag, parseFlags, SetupError, type Command } from '@pentad/shared-runtime';
import { decodeText, MIB, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { readLimited } from '@pentad/shared-runtime/http';
import { generateBundle, parseBundle, renderJob, type SecretsBundle } from '../talos/index.ts';
import { readSecretPatches } from '../talosconfig/patch-secrets.ts';
import { recipeFor, type MachineConfig } from '../talosconfig/recipe.ts';
import { Manifests, type Candidate } from './manifests.ts';

const MAX_INPUT_BYTES = 16 * MIB;

const FLAGS = {
  name: flag.string('', 'Render only the objects with this name.'),
  secrets: flag.string('', 'A file from `talosctl gen secrets`, so that two renders can be compared.'),
  help: flag.boolean(false, 'Print this help and exit.'),
};

export const renderCommand: Command = {
  usage: '[--name NAME] [--secrets FILE] [FILE]...',
  description: 'Print the machine configs of these manifests, or of standard input, with throwaway secrets by default.',
  async run(args) {
    const { values, positionals } = parseFlags({ flags: FLAGS, aliases: { h: 'help' }, ignored: {} }, args);
    if (values.help) {
      process.stdout.write(`Usage: render ${this.usage}\n${this.description}\n`);
      return 0;
    }
    const manifests = new Manifests(
      (await Promise.all((positionals.length > 0 ? positionals : ['-']).map(read))).flat(),
    );
    const candidates = manifests.candidates().filter(({ name }) => !values.name || name === values.name);
    if (candidates.length === 0) {
      const named = values.name ? ` named ${values.name}` : '';
      throw new SetupError(`the input has no TalosConfig, TalosConfigTemplate or TalosControlPlane${named}`);
    }
    return print(manifests, candidates, values.secrets ? await readBundle(values.secrets) : undefined);
  },
};

const nameOf = (file: string): string => (file === '-' ? 'standard input' : file);

async function read(file: string): Promise<unknown[]> {
  return parseYamlDocuments(await readText(file), nameOf(file));
}

async function readBundle(file: string): Promise<SecretsBundle> {
  const bundle = await readText(file);
  try {
    return parseBundle({ bundle });
  } catch (cause) {
    throw new SetupError(`${nameOf(file)} is not a Talos secrets bundle`, { cause });
  }
}

async function readText(file: string): Promise<string> {
  const subject = nameOf(file);
  const stream = file === '-' ? process.stdin : createReadStream(file);
  const bytes = await readLimited(stream, { maxBytes: MAX_INPUT_BYTES, subject }).catch((cause: unknown) => {
    throw new SetupError(`cannot read ${subject}`, { cause });
  });
  return decodeText(bytes);
}

/** One bad config does not hide the others. */
async function print(manifests: Manifests, candidates: readonly Candidate[], given?: SecretsBundle): Promise<number> {
  let bundle = given;
  const render = async (candidate: Candidate): Promise<MachineConfig> => {
    const subject = manifests.subjectOf(candidate);
    const secretPatches = await readSecretPatches(subject, (ref) => Promise.resolve(manifests.secret(ref)));
    const recipe = recipeFor(subject, { secretPatches, engine: (request) => renderJob.run(request) });
    if (recipe.type === 'given') return recipe.render();
    return recipe.render((bundle ??= await generateBundle(recipe.contract, new Date())));
  };
  let printed = 0;
  for (const candidate of candidates) {
    try {
      const { text, warnings } = await render(candidate);
      for (const message of warnings) process.stderr.write(`warning: ${candidate.title}: ${message}\n`);
      const heading = candidates.length > 1 ? `${printed > 0 ? '---\n' : ''}# ${candidate.title}\n` : '';
      process.stdout.write(heading + text);
      printed += 1;
    } catch (error) {
      process.stderr.write(`error: ${candidate.title}: ${describeError(error)}\n`);
    }
  }
  return printed === candidates.length ? 0 : 1;
}
