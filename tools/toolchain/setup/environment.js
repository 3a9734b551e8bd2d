import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { UserError, writeAtomically } from '../workspace.js';
import { createEnvironment, findConda } from './conda.js';
import { withLock } from './lock.js';
import { findProgram } from './programs.js';

const PLATFORM = `${process.platform}-${process.arch}`;
const NODE_MAJOR = 24;
const GET_CONDA = 'Install micromamba (or mamba, or conda) and run the command again: it sets up the rest by itself.';
const DEV_CONTAINER = 'or work in the dev container (.devcontainer/).';

/** Makes the programs of the environment file available, and returns `env` with them on its PATH. */
export async function ensureEnvironment(file, env) {
  if (process.platform === 'win32') throw new UserError(`Windows is not supported. Use WSL, ${DEV_CONTAINER}`);
  const packages = parsePackages(readFileSync(file, 'utf8'));
  const home = cacheDirectory(packages, env);
  const conda = findConda(env);
  const installed = readRecord(home) ?? (conda && (await install(conda, { home, packages, env })));
  if (!installed) return usePath(packages, env);

  const { prefix, unavailable } = installed;
  const ready = { ...env, PATH: [path.join(prefix, 'bin'), env.PATH].join(path.delimiter), PENTAD_ENV: prefix };
  for (const { name, spec, programs } of packages) {
    const replaced = programs.length > 0 && programs.every((program) => findProgram(program, ready));
    if (!unavailable.includes(name) || replaced) continue;
    const remedy = programs.length > 0 ? `Put ${programs.join(' and ')} on PATH` : 'Install it yourself';
    console.error(`conda-forge has no ${spec} for ${PLATFORM}; what needs it will fail. ${remedy}, ${DEV_CONTAINER}`);
  }
  requireNode(ready, `Put it on PATH, ${DEV_CONTAINER}`);
  return ready;
}

/** Reads the one form that our file uses: `- name=version # programs`. */
function parsePackages(text) {
  const dependencies = text.split(/^dependencies:/m)[1] ?? '';
  return [...dependencies.matchAll(/^ *- +(([\w.-]+)\S*)(?: +# *(.*\S))?/gm)].map(
    ([, spec, name, programs = name]) => ({
      name,
      spec,
      programs: programs === 'none' ? [] : programs.split(/, */),
    }),
  );
}

function cacheDirectory(packages, env) {
  const base = env.PENTAD_CACHE || path.join(env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'pentad');
  const specs = packages.map(({ spec }) => spec).sort();
  return path.resolve(base, `${PLATFORM}-${createHash('sha256').update(specs.join()).digest('hex').slice(0, 12)}`);
}

/** The record is written last, so an install without one never counts. */
function readRecord(home) {
  const file = path.join(home, 'installed.json');
  const record = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
  return record && existsSync(record.prefix) ? record : undefined;
}

async function install(conda, { home, packages, env }) {
  try {
    mkdirSync(home, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot create ${home} (${error.code}). Set PENTAD_CACHE to a folder that you can write to.`);
  }
  return withLock(path.join(home, 'lock'), async () => {
    const madeMeanwhile = readRecord(home);
    if (madeMeanwhile) return madeMeanwhile;
    console.error(`Installing the programs of environment.yml into ${home}. This happens once.`);
    // A conda environment cannot be moved into place, and an interrupted attempt may still be writing to its own.
    const attempts = path.join(home, 'env');
    rmSync(attempts, { recursive: true, force: true, maxRetries: 5 });
    const prefix = path.join(attempts, Date.now().toString(36));
    const record = { prefix, unavailable: await createEnvironment(conda, { prefix, packages, env }) };
    await writeAtomically(path.join(home, 'installed.json'), JSON.stringify(record));
    return record;
  });
}

function usePath(packages, env) {
  const missing = packages.flatMap(({ programs }) => programs).filter((program) => !findProgram(program, env));
  const report = missing.length > 0 ? `No conda tool was found, and PATH lacks: ${missing.join(', ')}.\n` : '';
  requireNode(env, `${report}${GET_CONDA}`);
  if (report) console.error(`${report}What needs them will fail. ${GET_CONDA}`);
  return env;
}

function requireNode(env, remedy) {
  const version = spawnSync('node', ['--version'], { env, encoding: 'utf8' }).stdout?.trim();
  if (parseInt(version?.slice(1), 10) >= NODE_MAJOR) return;
  throw new UserError(`Node ${NODE_MAJOR} or later is needed, and PATH has ${version || 'none'}.\n${remedy}`);
}
