import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { Child, run, shellWord } from '@pentad/sandbox';

/** What stands for an image, beside the host's system folders. */
export interface Image {
  /** Files and folders of the host, by where the container sees them. */
  files?: Record<string, string>;
  env: Record<string, string>;
}

export interface ContainerSpec {
  name: string;
  hostname: string;
  command: string[];
  env: Record<string, string>;
  /** Host paths, by where the container sees them. */
  mounts: Record<string, string>;
  readOnlyRoot: boolean;
  /** An empty folder of the host. */
  folder: string;
}

const NAMESPACES = ['--user', '--map-root-user', '--mount', '--uts', '--pid', '--fork', '--kill-child'];
const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc', '/dev'];
const ADMIN_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

/** Whether this host lets an ordinary user make namespaces and mount in them. */
export async function canIsolate(): Promise<boolean> {
  const probe = async (): Promise<boolean> =>
    (await run('unshare', [...NAMESPACES, '--mount-proc', 'true'])).code === 0;
  return probe().catch(() => false);
}

/** A container's first process. */
export class Container {
  readonly process: Child;
  readonly #pidFile: string | undefined;

  constructor(spec: ContainerSpec, isolated: boolean) {
    const { name, folder } = spec;
    this.#pidFile = isolated ? path.join(folder, 'pid') : undefined;
    if (isolated) {
      this.process = new Child(
        'unshare',
        [...NAMESPACES, 'sh', '-ec', setupScript(spec), 'setup', ...withEnvironment(spec)],
        { name },
      );
    } else {
      const { command, env } = relocated(spec);
      this.process = new Child('/usr/bin/env', command, { name, env, cwd: folder });
    }
  }

  /** As the host knows it. Unknown for the first moment. */
  get pid(): number | undefined {
    if (this.#pidFile === undefined) return this.process.pid;
    return (existsSync(this.#pidFile) && Number(readFileSync(this.#pidFile, 'utf8'))) || undefined;
  }

  /** Signals its first process alone, as a container runtime does. */
  terminate(): void {
    const { pid } = this;
    try {
      if (pid === undefined) void this.process.kill();
      else if (this.process.running) process.kill(pid, 'SIGTERM');
    } catch {
      // It has just ended.
    }
  }
}

/** Through a file, so that no value shows in an argument list. */
function withEnvironment({ env, folder, command }: ContainerSpec): string[] {
  const lines = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  writeFileSync(
    path.join(folder, 'env'),
    lines.map(([name, value]) => `export ${name}=${shellWord(value)}\n`).join(''),
  );
  return command;
}

/** Builds a root of the container's own from bind mounts, and enters it. */
function setupScript({ folder, mounts, hostname, readOnlyRoot }: ContainerSpec): string {
  const root = path.join(folder, 'root');
  const inside = (target: string): string => shellWord(path.join(root, target));
  mkdirSync(path.join(root, 'proc'), { recursive: true });
  const binds: [string, string][] = [];
  for (const system of SYSTEM_FOLDERS.filter((each) => existsSync(each))) {
    if (lstatSync(system).isSymbolicLink()) symlinkSync(readlinkSync(system), path.join(root, system));
    else binds.push([system, system]);
  }
  binds.push(...Object.entries(mounts).sort(([a], [b]) => a.length - b.length));
  const bind = ([target, source]: [string, string]): string => {
    const make = statSync(source).isDirectory()
      ? `mkdir -p ${inside(target)}`
      : `{ mkdir -p ${inside(path.dirname(target))}; : > ${inside(target)}; }`;
    return `[ -e ${inside(target)} ] || ${make}; mount -n --rbind ${shellWord(source)} ${inside(target)}`;
  };
  return [
    `PATH=${ADMIN_PATH}`,
    // The host's /proc is still mounted, and gives the number that the host knows this process by.
    `read -r pid rest < /proc/self/stat; echo "$pid" > ${shellWord(path.join(folder, 'pid'))}`,
    `hostname ${shellWord(hostname)}`,
    `mount -n --bind ${shellWord(root)} ${shellWord(root)}`,
    ...binds.map(bind),
    `mount -n -t proc proc ${inside('proc')}`,
    ...(readOnlyRoot ? [`mount -n -o remount,bind,ro ${shellWord(root)}`] : []),
    'enter=$(command -v chroot)',
    `. ${shellWord(path.join(folder, 'env'))}`,
    `exec "$enter" ${shellWord(root)} "$@"`,
  ].join('\n');
}

/** Without namespaces, each path under a mount is rewritten to where it is on the host. */
function relocated({ command, env, mounts }: ContainerSpec): Pick<ContainerSpec, 'command' | 'env'> {
  const targets = Object.keys(mounts).sort((a, b) => b.length - a.length);
  const sources = Object.values(mounts);
  const relocate = (text: string): string =>
    text.replace(/(?<=^|^--[\w-]+=)\/.*/s, (file) => {
      const isUnder = (folder: string): boolean => file === folder || file.startsWith(`${folder}/`);
      const target = sources.some(isUnder) ? undefined : targets.find(isUnder);
      return target === undefined ? file : (mounts[target] ?? '') + file.slice(target.length);
    });
  const variables = Object.entries({ TMPDIR: '/tmp', ...env });
  return {
    command: command.map(relocate),
    env: Object.fromEntries(
      variables.map(([name, value]) => [name, ['PATH', 'KUBECONFIG'].includes(name) ? value : relocate(value)]),
    ),
  };
}
