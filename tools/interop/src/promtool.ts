import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { run } from '@pentad/release';
import { findProgram } from '@pentad/toolchain/command';
import { UserError } from '@pentad/toolchain/workspace';

/**
 * The promtool on PATH, or else Debian's, unpacked into `folder`: conda-forge's Prometheus has none. apt keeps its lists
 * there too, so the system is left as it is.
 */
export async function findPromtool(folder: string): Promise<string> {
  const installed = findProgram('promtool', process.env);
  if (installed) return installed;
  if (!findProgram('apt-get', process.env)) throw new UserError('The test of the alerts needs promtool on PATH.');
  await mkdir(path.join(folder, 'lists/partial'), { recursive: true });
  const own = [`-oDir::State::Lists=${folder}/lists`, `-oDir::Cache=${folder}`, '-oAPT::Sandbox::User=root'];
  await run('apt-get', [...own, 'update']);
  // Later releases give it a package of its own.
  const download = (name: string): Promise<string> => run('apt-get', [...own, 'download', name], { cwd: folder });
  await download('promtool').catch(() => download('prometheus'));
  await run('sh', ['-c', 'dpkg-deb --extract ./*.deb .'], { cwd: folder });
  return path.join(folder, 'usr/bin/promtool');
}
