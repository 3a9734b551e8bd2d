import { homedir, tmpdir } from 'node:os';
import {
  Client,
  createLogger,
  describeError,
  describeFlags,
  flag,
  loadClusterConfig,
  parseFlags,
  SetupError,
} from '@pentad/shared-runtime';
import { systemClock, whenAborted } from '@pentad/shared-runtime/time';
import manifest from '../../package.json' with { type: 'json' };
import { FIELD_MANAGER } from '../api/names.ts';
import { installRunner } from './install.ts';
import { LocalRunner } from './local-runner.ts';
import { serveRunner } from './server.ts';

const FLAGS = {
  flags: {
    help: flag.boolean(false, 'Print this help and exit.'),
    version: flag.boolean(false, 'Print the version and exit.'),
    install: flag.string('', 'Copy the runner, with Node and its libraries, into this folder and exit.'),
    'grpc-port': flag.integer(30_000, 'Port to listen on, at the address in POD_IP.', { min: 1, max: 65_535 }),
    'grpc-max-message-size': flag.integer(4, 'Largest message, in MiB.', { min: 1 }),
    'tls-secret-name': flag.string('', 'The Secret in POD_NAMESPACE that holds its certificate and whom to trust.'),
  },
};

async function main(): Promise<number> {
  const { values: flags } = parseFlags(FLAGS, process.argv.slice(2));
  if (flags.help || flags.version) {
    process.stdout.write(flags.help ? describeFlags(FLAGS) : `${manifest.version}\n`);
    return 0;
  }
  if (flags.install) return installRunner(flags.install).then(() => 0);

  const { env } = process;
  const { POD_NAMESPACE: namespace, POD_IP: host, POD_UID: podUid, RUNNER_HOSTNAME: hostname } = env;
  if (!namespace || !host || !podUid) throw new SetupError('POD_NAMESPACE, POD_IP and POD_UID must be set');
  const log = createLogger();
  // Repeated signals change nothing: the CLI gets one, and is waited for.
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
  // In a Pod with a token, KUBECONFIG is meant for the module's providers.
  const kubeconfig = env.KUBERNETES_SERVICE_HOST ? undefined : env.KUBECONFIG;
  const identity = { userAgent: `infra-terraform-runner/${manifest.version}`, fieldManager: FIELD_MANAGER };
  const client = Client.connect(await loadClusterConfig(kubeconfig, { ...env, KUBECONFIG: undefined }), {
    ...identity,
    clock: systemClock,
    log,
    env,
  });
  const runner = new LocalRunner({ client, log, env, kubeconfig, scratch: tmpdir(), home: homedir(), hostname });
  const tlsSecret = { namespace, name: flags['tls-secret-name'] };
  const [port, maxMessageMiB] = [flags['grpc-port'], flags['grpc-max-message-size']];
  const stopServing = await serveRunner({ runner, client, log, host, port, podUid, tlsSecret, maxMessageMiB });
  log.info({ version: manifest.version }, 'ready');
  await whenAborted(stop.signal);
  await runner.stop();
  await stopServing();
  // The controller takes a failed exit as leave to break this runner's lock.
  return (await runner.describe()).spent ? 1 : 0;
}

process.exit(
  await main().catch((error: unknown) => {
    process.stderr.write(`runner: ${describeError(error)}\n`);
    return 1;
  }),
);
