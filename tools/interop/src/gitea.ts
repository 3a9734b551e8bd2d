import { writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import path from 'node:path';
import { Child, freePort, LOOPBACK, run, type Sandbox } from '@pentad/sandbox';
import { condaProgram } from './conda-program.ts';

const GITEA = condaProgram('gitea', '1.25.5');

/** A real Gitea from conda-forge, offline and on loopback. Returns its API's URL, and a token for each user. */
export async function startGitea(
  sandbox: Sandbox,
  users: string[],
): Promise<{ apiUrl: string; tokens: Record<string, string> }> {
  await GITEA.install();
  const [folder, port] = [sandbox.directory(), await freePort()];
  const settings = [
    'I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true',
    `[server]\nHTTP_ADDR = ${LOOPBACK}\nHTTP_PORT = ${port}\nROOT_URL = http://${LOOPBACK}:${port}/\nDISABLE_SSH = true\nOFFLINE_MODE = true`,
    '[database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000',
    '[security]\nINSTALL_LOCK = true',
    '[cron.update_checker]\nENABLED = false',
    '[log]\nLEVEL = Warn',
  ];
  await writeFile(path.join(folder, 'app.ini'), settings.join('\n'));
  const program = path.join(GITEA.prefix, 'bin/gitea');
  const common = ['--work-path', folder, '--config', path.join(folder, 'app.ini')];
  const env = { HOME: folder, USER: userInfo().username };
  const gitea = async (...args: string[]): Promise<string> => {
    const { code, stdout, stderr } = await run(program, [...common, ...args], { env });
    if (code !== 0) throw new Error(`gitea ${args.join(' ')} failed: ${stdout}${stderr}`);
    return stdout;
  };
  await gitea('migrate');
  const tokens: Record<string, string> = {};
  for (const user of users) {
    const account = [
      '--username',
      user,
      '--email',
      `${user}@example.invalid`,
      '--random-password',
      '--must-change-password=false',
    ];
    tokens[user] = /[0-9a-f]{40}/.exec(await gitea('admin', 'user', 'create', ...account, '--access-token'))?.[0] ?? '';
  }
  const server = new Child(program, [...common, 'web'], { env, name: 'gitea' });
  sandbox.defer(() => server.kill());
  const apiUrl = `http://${LOOPBACK}:${port}/api/v1`;
  await server.until(async () => (await fetch(`${apiUrl}/version`)).ok);
  return { apiUrl, tokens };
}
