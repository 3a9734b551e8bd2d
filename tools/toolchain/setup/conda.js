import { spawnSync } from 'node:child_process';
import { UserError } from '../workspace.js';
import { findProgram, PROGRESS, runInForeground } from './programs.js';

const NO_BUILD = /does not exist|PackagesNotFound|nothing provides|not installable/i;

export function findConda(env) {
  // Shell hooks make these tools functions, and leave the program's path in a variable.
  const onPath = ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, env)).find(Boolean);
  return onPath ?? env.MAMBA_EXE ?? env.CONDA_EXE;
}

/** Installs the packages that this platform has into `prefix`, and returns the names of the others. */
export async function createEnvironment(conda, { prefix, packages, env }) {
  const create = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const specs = (chosen) => chosen.map(({ spec }) => spec);
  const hasNoBuild = (chosen) => {
    const trial = spawnSync(conda, [...create, '--dry-run', ...specs(chosen)], { env, encoding: 'utf8' });
    return trial.status !== 0 && NO_BUILD.test(`${trial.stdout}${trial.stderr}`);
  };
  // A tool that cannot reach the channel may also report that nothing exists. That must not be remembered.
  const lacking = hasNoBuild(packages) ? packages.filter((one) => hasNoBuild([one])) : [];
  const available = lacking.length === packages.length ? packages : packages.filter((one) => !lacking.includes(one));

  const code = await runInForeground(conda, [...create, ...specs(available)], { env, stdio: PROGRESS });
  if (code !== 0) {
    throw new UserError(
      `${conda} could not install environment.yml (exit code ${code}). Run the command again to retry.`,
    );
  }
  return packages.filter((one) => !available.includes(one)).map(({ name }) => name);
}
