import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BRIEF_CLI } from '@pentad/sandbox';
import { parseAllDocuments } from 'yaml';

/** talosctl ran and said no, as opposed to being absent or killed. */
export class Refusal extends Error {}

/** Runs talosctl in a scratch folder that holds `files`. None of the commands used here opens a connection. */
export async function talosctl(args: string[], files: Record<string, string> = {}) {
  const cwd = await mkdtemp(join(tmpdir(), 'pentad-talosctl-'));
  try {
    await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(cwd, name), text)));
    const env = { ...BRIEF_CLI, PATH: process.env.PATH, HOME: cwd };
    return (await promisify(execFile)('talosctl', args, { cwd, env })).stdout;
  } catch (error) {
    throw typeof error.code === 'number' ? new Refusal(error.stderr) : error;
  } finally {
    await rm(cwd, { recursive: true });
  }
}

export function generateSecrets(version: string) {
  return talosctl(['gen', 'secrets', '--talos-version', version, '--force', '-o', '-']);
}

export function generateConfig({ bundle, version, type, endpoint = 'https://192.0.2.1:6443' }) {
  return talosctl(
    [
      ...['gen', 'config', 'demo', endpoint, '--with-secrets', 'bundle', '--talos-version', version],
      ...['--kubernetes-version', '1.34.1', '--install-disk', '', '--install-image', ''],
      ...['--with-docs=false', '--with-examples=false', '-t', type, '-o', '-'],
    ],
    { bundle },
  );
}

export function patchConfig(config: string, patches: string[]) {
  const files = Object.fromEntries(patches.map((text, index) => [`patch${index}`, text]));
  const flags = Object.keys(files).flatMap((name) => ['-p', `@${name}`]);
  return talosctl(['machineconfig', 'patch', 'config', ...flags], { config, ...files });
}

export function validateConfig(config: string, mode = 'cloud') {
  return talosctl(['validate', '-m', mode, '-c', 'config'], { config });
}

/** Reads with a parser other than the one under test. */
export function documentsOf(text: string) {
  return parseAllDocuments(text).map((document) => document.toJS());
}
