import { cp, mkdir, readdir, symlink } from 'node:fs/promises';
import { globSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { run, writeFiles } from '@pentad/release';
import { ROOT } from '@pentad/toolchain/workspace';

const AUTHOR = {
  'user.name': 'Test',
  'user.email': 'test@localhost',
  'commit.gpgsign': 'false',
  'tag.gpgsign': 'false',
};

/** Makes `folder` a repository whose one commit holds the files of this checkout as they are now. */
export async function copyCheckout(folder) {
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  for (const file of listed.split('\0').filter(Boolean)) {
    if (!lstatSync(path.join(ROOT, file), { throwIfNoEntry: false })) continue;
    await cp(path.join(ROOT, file), path.join(folder, file), { verbatimSymlinks: true });
  }
  const git = (...args) => run('git', args, { cwd: folder });
  await git('init', '--initial-branch=main');
  for (const [key, value] of Object.entries(AUTHOR)) await git('config', key, value);
  await git('add', '--all');
  await git('commit', '--message=chore: start');
  return git;
}

/** Lends the copy our installed packages. The links to workspaces are relative, so they lead to its own. */
export async function lendPackages(folder) {
  for (const modules of globSync('{.,packages/*,tools/*,tools/simulators/*}/node_modules', { cwd: ROOT })) {
    await mkdir(path.join(folder, modules), { recursive: true });
    for (const name of await readdir(path.join(ROOT, modules))) {
      const [from, to] = [ROOT, folder].map((root) => path.join(root, modules, name));
      if (name === '@pentad') await cp(from, to, { recursive: true, verbatimSymlinks: true });
      else if (name === '.bin' || !name.startsWith('.')) await symlink(from, to);
    }
  }
}

/** Our environment without what npm and jest put there, as in a user's own shell. */
export const SHELL = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|command|config_local_prefix)|INIT_CWD|JEST_|GITHUB_)/.test(name),
  ),
);

/** Makes `folder` a user's new project, and installs into it. npm takes what it can from its cache. */
export async function installInto(folder, ...args) {
  await writeFiles(folder, { 'package.json': '{ "private": true, "type": "module" }' });
  const quiet = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  await run('npm', ['install', ...args], { cwd: folder, env: { ...SHELL, ...quiet } });
  return folder;
}
