import { createServer } from 'node:http';
import { listen, LOOPBACK, type LargestInput } from '@pentad/sandbox';
import { findCondition, READY } from '@pentad/shared-runtime';
import { MIB, type JsonObject } from '@pentad/shared-runtime/data';
import { Terraform } from '../src/api/resources.ts';
import { admitTenant, type TerraformServices } from './setup.ts';

type Input = LargestInput<TerraformServices>;

/** Just under the limit of a reply, and as many values as fit. */
const LARGEST_REPLY = `{"host":"${'a'.repeat(59)}.","items":[${'{},'.repeat(MIB / 3 - 100)}{}]}`;

const REGEX = `regexMatch "^([a-z0-9]+-?)+$" "${'a'.repeat(59)}."`;

function planOfMiB(size: number): string {
  return `resource "terraform_data" "a" {\n count = ${size * 10}\n input = "${'x'.repeat(50_000)}"\n}`;
}

function healthCheck(template: string): JsonObject {
  return { healthChecks: [{ name: 'a', type: 'http', url: `\${{ ${template} }}` }] };
}

/** An object whose plan goes to a webhook that gives the largest reply. It has been dealt with once `Ready` matches. */
function judged(
  title: string,
  outcome: RegExp,
  {
    module = '',
    spec = {},
    test = 'true',
    reply = LARGEST_REPLY,
  }: { module?: string; spec?: JsonObject; test?: string; reply?: string },
): Input {
  return {
    title,
    async prepare({ sandbox, namespace, services }) {
      const server = createServer((request, response) => request.resume().on('end', () => response.end(reply)));
      const url = `http://${LOOPBACK}:${await listen(server)}`;
      sandbox.defer(() => server.close().closeAllConnections());
      const name = title.toLowerCase().replaceAll(/\W+/g, '-').slice(0, 40).replace(/-$/, '');
      await admitTenant(sandbox, namespace);
      await services.sources.publish({ namespace, name }, { files: { 'main.tf': module } });
      const { apiVersion, kind } = Terraform;
      const common = {
        interval: '1h',
        retryInterval: '1h',
        approvePlan: 'auto',
        sourceRef: { kind: 'GitRepository', name },
      };
      await sandbox.apply(
        [
          {
            apiVersion,
            kind,
            metadata: { name },
            spec: { ...common, webhooks: [{ url, testExpression: test }], ...spec },
          },
        ],
        { namespace },
      );
      return async () => {
        const { status } = await sandbox.client.get(Terraform, { namespace, name });
        return outcome.test(findCondition(status?.conditions, READY)?.message ?? '');
      };
    },
  };
}

export const largestInputs: Input[] = [
  judged('A regular expression that would backtrack', /^Plan no changes/, {
    test: '${{ not (regexMatch "^([a-z0-9]+-?)+$" .host) }}',
  }),
  judged('A template that multiplies the largest reply', /limit|more than/, {
    test: '${{ range .items }}${{ range $.items }}${{ toJson $ }}${{ end }}${{ end }}',
  }),
  judged('A health check with such an expression', /not an HTTP/, { spec: healthCheck(REGEX) }),
  judged('A health check that parses 15 MB of JSON', /fromJson: the text is larger/, {
    spec: healthCheck('len (fromJson (printf "[%s{}]" (repeat 5000000 "{},")))'),
  }),
  judged('A reply of 15 MiB', /larger than the limit of 1 MiB/, { reply: `[${'{},'.repeat(5 * MIB)}{}]` }),
  judged('A plan of 40 MiB for a webhook', /^Plan generated/, {
    module: planOfMiB(40),
    spec: { planOnly: true },
  }),
  judged('A plan of 96 MiB for a webhook', /larger than the limit of 48 MiB/, {
    module: planOfMiB(96),
    spec: { planOnly: true },
  }),
  judged('An inventory past its limit', /inventory omits/, {
    module: `resource "terraform_data" "${'n'.repeat(2000)}" { count = 500 }`,
    spec: { enableInventory: true },
  }),
];
