import { findCondition, keyOf } from '@pentad/shared-runtime';
import { formatYamlDocuments, type JsonObject } from '@pentad/shared-runtime/data';
import { parseDuration } from '@pentad/shared-runtime/time';
import { STATE_LOCKED } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { SOURCE_KINDS } from '../flux/sources.ts';
import { requestPass } from '../plans/requests.ts';
import {
  awaitPass,
  confirm,
  objectOf,
  readyOf,
  reportReadiness,
  say,
  succeed,
  timeoutMsOf,
  until,
  type Command,
  type Context,
  type Invocation,
} from './command.ts';

async function request(context: Context, message: string, spec?: JsonObject): Promise<void> {
  const timeoutMs = timeoutMsOf(context);
  const object = await objectOf(context);
  if (object.spec.suspend && context.values.wait)
    throw new Error(`${keyOf(object.metadata)} is suspended: resume it first`);
  const requestedAt = await requestPass(context.client, object, { spec });
  succeed(message);
  if (context.values.wait) reportReadiness(await awaitPass(context, requestedAt, timeoutMs));
}

function suspending(suspend: boolean): Command {
  return {
    argument: '[NAME]',
    description: suspend ? 'Stop all work on an object, or on all' : 'Let it go on',
    options: ['all'],
    async run(context) {
      const { client, name, values } = context;
      if (Boolean(name) === Boolean(values.all)) throw new Error('give either a name or --all');
      const objects = name ? [await objectOf(context)] : await client.list(Terraform);
      for (const { metadata } of objects) await client.patch(Terraform, metadata, { spec: { suspend } });
      succeed(
        `Reconciliation ${suspend ? 'suspended' : 'resumed'} for ${name ? keyOf(context) : 'all Terraform resources'}`,
      );
    },
  };
}

function manifestOf({ name, namespace, values: { source = '', path, interval } }: Invocation): Terraform {
  const [, given = '', sourceName] = /^(\w+)\/(.+)$/.exec(source) ?? [];
  const kinds = Object.keys(SOURCE_KINDS);
  const kind = kinds.find((each) => each.toLowerCase() === given.toLowerCase());
  if (!kind) throw new Error(`--source is KIND/NAME, and KIND one of ${kinds.join(', ')}`);
  if (interval === undefined) throw new Error('--interval is required, such as --interval 10m');
  parseDuration(interval);
  const spec = { interval, path, sourceRef: { kind, name: sourceName } };
  // The API server adds the defaults.
  return { apiVersion: Terraform.apiVersion, kind: Terraform.kind, metadata: { namespace, name }, spec } as Terraform;
}

async function forceUnlock(context: Context): Promise<void> {
  const { spec, status } = await objectOf(context);
  const given = context.values['lock-id'];
  const lockIdentifier = given ?? status?.lock?.pending;
  if (!lockIdentifier) throw new Error(`no lock has stopped ${keyOf(context)}: name one with --lock-id`);
  if (given === undefined) {
    say(findCondition(status?.conditions, STATE_LOCKED)?.message ?? lockIdentifier);
    await confirm(context, 'Has its holder ended, so that the lock can be broken?');
  }
  succeed(`Setting LockIdentifier to '${lockIdentifier}' on resource ${keyOf(context)}`);
  const tfstate = { lockIdentifier, forceUnlock: spec.tfstate?.forceUnlock === 'auto' ? 'auto' : 'yes' };
  await request(context, `${keyOf(context)} Patched and Reconcile requested`, { tfstate });
}

async function remove(context: Context): Promise<void> {
  const { client, values } = context;
  const timeoutMs = timeoutMsOf(context);
  const { metadata, spec, status } = await objectOf(context);
  const key = keyOf(metadata);
  if (spec.destroyResourcesOnDeletion) {
    await confirm(context, `Deleting ${key} destroys ${status?.state?.resources ?? 'its'} resource(s). Go on?`);
  }
  await client.delete(Terraform, metadata, { uid: metadata.uid });
  let last = '';
  if (values.wait) {
    await until({ subject: 'the deletion', timeoutMs }, async () => {
      const latest = await client.find(Terraform, metadata);
      const { status: ready, message = '' } = latest ? readyOf(latest) : {};
      if (ready === 'False' && message !== last) say(`Waiting: ${(last = message)}`);
      return latest?.metadata.uid !== metadata.uid;
    });
  }
  succeed(`deleted Terraform resource ${key}`);
}

export const OBJECT_COMMANDS: Record<string, Command> = {
  reconcile: {
    argument: 'NAME',
    description: 'Ask for a pass now',
    options: ['wait', 'timeout'],
    run: (context) => request(context, `Reconcile requested for ${keyOf(context)}`),
  },
  suspend: suspending(true),
  resume: suspending(false),
  'force-unlock': {
    argument: 'NAME',
    description: "Break the state's lock",
    options: ['lock-id', 'yes', 'wait', 'timeout'],
    run: forceUnlock,
  },
  create: {
    argument: 'NAME',
    description: 'Make a Terraform object',
    options: ['source', 'path', 'interval', 'export'],
    print: (invocation) => say(formatYamlDocuments([manifestOf(invocation)]).trimEnd()),
    async run(context) {
      await context.client.create(Terraform, manifestOf(context));
      succeed(`created Terraform resource ${keyOf(context)}`);
    },
  },
  delete: {
    argument: 'NAME',
    description: 'Delete one, and ask first if that destroys its resources',
    options: ['yes', 'wait', 'timeout'],
    run: remove,
  },
};
