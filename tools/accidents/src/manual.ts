import { readFileSync } from 'node:fs';
import path from 'node:path';
import { run } from '@pentad/sandbox';
import { ROOT } from '@pentad/toolchain/workspace';
import type { Site } from './plan.ts';

const PAGE = readFileSync(path.join(ROOT, 'docs/backup.md'), 'utf8');

/** Runs the commands of one section of the page on backups, as a user would. */
export async function followManual(section: 'Back up' | 'Restore', { sandbox, namespace }: Site): Promise<void> {
  const body = PAGE.split(/^## /m).find((part) => part.startsWith(`${section}\n`)) ?? '';
  const [, script] = /^```sh\n([^]*?)^```/m.exec(body) ?? [];
  if (script === undefined) throw new Error(`docs/backup.md has no commands under "${section}"`);
  const cwd = sandbox.access.directory;
  const env = { KUBECONFIG: sandbox.kubeconfig, HOME: cwd, NAMESPACE: namespace };
  const { code, stderr } = await run('bash', ['-eu', '-c', script], { cwd, env });
  if (code !== 0) throw new Error(`"${section}" failed: ${stderr}`);
}
