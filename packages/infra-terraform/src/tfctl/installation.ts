import type { V1Container } from '@kubernetes/client-node';
import type { Wire } from '@pentad/shared-runtime';
import manifest from '../../package.json' with { type: 'json' };
import { Deployment } from '../api/runner-pod.ts';
import { say, type Command, type Context } from './command.ts';

export function controllersOf({ client, controllerNamespace: namespace }: Context): Promise<Deployment[]> {
  return client.list(Deployment, {
    namespace,
    labels: { matchLabels: { 'app.kubernetes.io/name': 'tofu-controller' } },
  });
}

function tagOf(image = ''): string {
  return /:([\w.-]+)(@.*)?$/.exec(image)?.[1] ?? 'unknown';
}

export const INSTALLATION_COMMANDS: Record<string, Command> = {
  version: {
    description: 'Show the versions of tfctl, the controller and the runner',
    options: ['controller-namespace'],
    async run(context) {
      say('tfctl:', `  release: ${manifest.version}`);
      const controllerNamespace =
        context.values['controller-namespace'] ?? context.values.namespace ?? context.controllerNamespace;
      const controllers = await controllersOf({ ...context, controllerNamespace });
      if (controllers.length === 0) say(`No controller found in ${controllerNamespace} namespace`);
      for (const { metadata, spec } of controllers) {
        const runnerOf = ({ env = [] }: Wire<V1Container>): string | undefined =>
          env.find(({ name }) => name === 'RUNNER_POD_IMAGE')?.value;
        const container = spec?.template.spec?.containers.find(runnerOf);
        if (container)
          say(`${metadata.name}:`, `  manager: ${tagOf(container.image)}`, `  runner: ${tagOf(runnerOf(container))}`);
      }
    },
  },
  install: {
    description: 'Print the Helm command that installs the controller',
    options: ['version', 'export'],
    print({ namespace, values }) {
      const version = (values.version ?? manifest.version).replace(/^v/, '');
      const verb = values.export ? 'template' : 'upgrade --install';
      say('# Set CHART to where you have published the chart, and run:');
      say(`helm ${verb} tofu-controller "$CHART" --version ${version} --namespace ${namespace}`);
    },
  },
  uninstall: {
    description: 'Print the Helm command that removes it',
    print({ namespace }) {
      say('# This leaves the CRD, your objects and their resources. Run:');
      say(`helm uninstall tofu-controller --namespace ${namespace}`);
    },
  },
};
