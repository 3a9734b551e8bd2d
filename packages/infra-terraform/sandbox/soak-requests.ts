import { gunzipSync } from 'node:zlib';
import { Secret, secretBytes, type Kind, type KubeObject } from '@pentad/shared-runtime';
import { GitHost } from '@pentad/simulator-git-hosts';
import type { Check, SoakContext } from '@pentad/soak';
import { Terraform } from '../src/api/resources.ts';
import { GitRepository } from '../src/flux/sources.ts';
import { isCopy, requestNumberOf } from '../src/planner/copies.ts';
import { parseState } from '../src/tofu/state.ts';
import { setUpPlanner } from './planner.ts';
import type { TerraformServices } from './setup.ts';

const APP = 'app';

interface OpenRequest {
  number: number;
  commit: string;
  /** The one that its last commit adds. */
  resource: string;
}

export const isOfPlanner = (object: KubeObject): boolean => object.metadata.name === APP || isCopy(object);

const moduleWith = (...names: string[]): Record<string, string> => ({
  'main.tf': names.map((name) => `resource "terraform_data" "${name}" {}`).join('\n'),
});

/** Gives each unit a pull request on the repository of one applied object. */
export class SoakRequests {
  /** The Git host's next answers. */
  readonly faults: ('limited' | 'failing' | 'lost')[] = [];
  readonly #context: SoakContext;
  readonly #host: GitHost;
  /** By unit. */
  readonly #open = new Map<string, OpenRequest>();
  #pushes = 0;

  static async start(context: SoakContext<TerraformServices>): Promise<SoakRequests> {
    const { sandbox, namespace, services } = context;
    const host = await GitHost.start('github', { defer: (stop) => sandbox.defer(stop) });
    const { repository, type, apiUrl, token } = host;
    services.sources.readBranch = (branch) => repository.branches.get(branch);
    repository.push('main', moduleWith('applied'));
    await setUpPlanner(sandbox, { namespace, name: APP, token, host: { host: 'git.invalid', type, apiUrl } });
    const metadata = { namespace, name: APP };
    const source = { interval: '1h', url: 'https://git.invalid/org/infra.git', ref: { branch: 'main' } };
    await sandbox.client.create(GitRepository, { metadata, spec: source });
    const sourceRef = { kind: GitRepository.kind, name: APP };
    const spec = { interval: '1h', retryInterval: '2s', approvePlan: 'auto', engine: 'tofu', sourceRef };
    await sandbox.apply([{ apiVersion: Terraform.apiVersion, kind: Terraform.kind, metadata, spec }], { namespace });
    return new SoakRequests(context, host);
  }

  private constructor(context: SoakContext, host: GitHost) {
    this.#context = context;
    this.#host = host;
    host.intercept = () => this.faults.shift();
  }

  get token(): string {
    return this.#host.token;
  }

  get checks(): Check[] {
    return [this.#commented(), this.#onlyPlanned()];
  }

  open(unit: string): void {
    const pushed = this.#push(unit);
    this.#open.set(unit, { ...pushed, number: this.#host.repository.open(unit).number });
  }

  push(unit: string): void {
    Object.assign(this.#open.get(unit) ?? {}, this.#push(unit));
  }

  close(unit: string): void {
    for (const request of this.#host.repository.requests) if (request.branch === unit) request.isOpen = false;
    this.#open.delete(unit);
  }

  #push(branch: string): Omit<OpenRequest, 'number'> {
    const resource = `proposed${++this.#pushes}`;
    return { resource, commit: this.#host.repository.push(branch, moduleWith('applied', resource)) };
  }

  #commented(): Check {
    const { repository } = this.#host;
    const commentsOn = (number: number): string[] =>
      repository.comments.filter(({ request }) => request === number).map(({ body }) => body);
    return {
      name: 'each open pull request has the plan and the status of its last commit, and none has two comments',
      problems: () => [
        ...repository.requests
          .filter(({ number }) => commentsOn(number).length > 1)
          .map(({ number }) => `${number} has two`),
        ...[...this.#open.values()].flatMap(({ number, commit, resource }) => {
          const [body = 'no comment'] = commentsOn(number);
          const state = repository.statuses.findLast((status) => status.commit === commit)?.state;
          const isPlanned = body.includes(`terraform_data.${resource} will be created`) && state === 'success';
          return isPlanned ? [] : [`${number} is ${state ?? 'without a status'}, with ${body}`];
        }),
      ],
      sabotage: () => repository.comment([...this.#open.values()][0]?.number ?? 0, 'planner', 'again'),
    };
  }

  #onlyPlanned(): Check {
    const { sandbox, namespace } = this.#context;
    const state = { namespace, name: `tfstate-default-${APP}` };
    return {
      name: 'only open pull requests have copies, and none of them was applied',
      problems: async () => {
        const copies = await Promise.all(
          [Terraform, GitRepository].map((kind: Kind) => sandbox.client.list(kind, { namespace })),
        );
        const open = [...this.#open.values()].map(({ number }) => number);
        const left = copies.flat().filter((each) => isCopy(each) && !open.includes(requestNumberOf(each)));
        const applied = resourcesIn(await sandbox.client.find(Secret, state)).map(({ name }) => name);
        return [
          ...left.map(({ metadata }) => metadata.name),
          ...(applied.join() === 'applied' ? [] : [`the state has [${applied.join()}]`]),
        ];
      },
      sabotage: () => sandbox.client.patch(Secret, state, { data: { tfstate: null } }),
    };
  }
}

/** Those of a state that is kept in a Secret. */
export function resourcesIn(secret: Secret | undefined): ReturnType<typeof parseState>['resources'] {
  const bytes = secret && secretBytes(secret, 'tfstate');
  return parseState(bytes ? gunzipSync(bytes).toString() : '').resources;
}
