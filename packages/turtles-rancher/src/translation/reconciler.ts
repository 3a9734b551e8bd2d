import {
  annotate,
  edit,
  hasFinalizer,
  isKindNotServed,
  keyOf,
  Secret,
  Stalled,
  watch,
  type Client,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { CAPIProvider } from '../api/capi-provider.ts';
import {
  CREDENTIAL_FINALIZER,
  DRIVER_ANNOTATION,
  IDENTITY_REF_ANNOTATION,
  SOURCE_ID_ANNOTATION,
} from '../api/names.ts';
import { CREDENTIALS_NAMESPACE } from '../capiprovider/credentials.ts';
import { AWS_PROVIDER, AwsIdentity, awsKeysOf, isTranslationOf } from './aws-identity.ts';

/**
 * Gives each of Rancher's AWS credentials an identity for the AWS provider. With the gate off it makes no new one, but
 * still serves those that exist, so that no key goes stale and no finalizer is stranded.
 */
export function translationReconciler(manager: Manager, { enabled }: { enabled: boolean }): Reconciler<KubeObject> {
  const secrets = manager.metadataInformer(Secret, { namespace: '' });
  const providers = manager.informer(CAPIProvider, { namespace: '' });
  const isWanted = ({ metadata }: KubeObject): boolean =>
    enabled && metadata.annotations?.[DRIVER_ANNOTATION] === 'aws';
  const isServed = (secret: KubeObject): boolean =>
    secret.metadata.namespace === CREDENTIALS_NAMESPACE &&
    (isWanted(secret) || hasFinalizer(secret, CREDENTIAL_FINALIZER));
  const served = secrets.index('translated', (secret) => (isServed(secret) ? [''] : []));
  const sourceOf = ({ metadata: { name } }: KubeObject): ObjectRef[] => [{ namespace: CREDENTIALS_NAMESPACE, name }];
  return {
    name: 'credential-translation',
    for: secrets,
    ignore: (secret) => !isServed(secret),
    watchFilter: false,
    backoff: { baseMs: 250, maxMs: 60_000 },
    watches: [
      watch(providers, ({ metadata }) => (keyOf(metadata) === keyOf(AWS_PROVIDER) ? served('') : [])),
      watch(secrets, (secret) => (secret.metadata.namespace === AWS_PROVIDER.namespace ? sourceOf(secret) : [])),
      ...(enabled ? [watch(manager.metadataInformer(AwsIdentity, { optional: true }), sourceOf)] : []),
    ],
    async reconcile(run) {
      const isInstalled = providers.get(AWS_PROVIDER)?.status?.phase === 'Ready';
      if (isInstalled || hasFinalizer(run.object, CREDENTIAL_FINALIZER)) await translate(run, { isInstalled });
    },
    finalizer: {
      name: CREDENTIAL_FINALIZER,
      deferred: true,
      destroys: () => true,
      async cleanup({ object: credential, client }) {
        const { identity, secret } = await observe(client, credential);
        for (const [kind, found] of [[AwsIdentity, identity] as const, [Secret, secret] as const]) {
          if (found && isTranslationOf(found, credential))
            await client.delete(kind, found.metadata, { uid: found.metadata.uid });
        }
      },
    },
  };
}

async function observe(
  client: Client,
  { metadata: { name } }: KubeObject,
): Promise<{ identity?: AwsIdentity; secret?: Secret }> {
  const identity = await client.find(AwsIdentity, { name }).catch((error: unknown) => {
    if (!isKindNotServed(error)) throw error;
    return undefined;
  });
  return { identity, secret: await client.find(Secret, { namespace: AWS_PROVIDER.namespace, name }) };
}

async function translate(run: Run<KubeObject>, { isInstalled }: { isInstalled: boolean }): Promise<void> {
  const { object: credential, client } = run;
  const { name, uid } = credential.metadata;
  const keys = awsKeysOf(await client.get(Secret, credential.metadata));
  if (!keys) throw new Stalled('RancherCredentialKeyMissing', 'It gets no AWS identity without both of its keys');
  const { identity, secret } = await observe(client, credential);
  const foreign = [identity, secret].find((found) => found && !isTranslationOf(found, credential));
  if (foreign) {
    const problem = `${foreign.kind} ${keyOf(foreign.metadata)} was not made from this credential, and is left alone`;
    throw new Stalled('OwnedElsewhere', `${problem}: delete it, or annotate it ${SOURCE_ID_ANNOTATION}=${uid}`);
  }
  // While the provider is down, only a key that it already has is kept current.
  if (!isInstalled && !secret) return;

  await run.addFinalizer();
  const annotations = { [SOURCE_ID_ANNOTATION]: uid };
  if (secret) await edit(client, { kind: Secret, object: secret }, (copy) => (copy.data = { ...copy.data, ...keys }));
  else await client.create(Secret, { metadata: { namespace: AWS_PROVIDER.namespace, name, annotations }, data: keys });
  if (isInstalled && !identity) {
    const spec = { secretRef: name, allowedNamespaces: { list: ['fleet-default'] } };
    await client.create(AwsIdentity, { metadata: { name, annotations }, spec });
  }
  annotate(credential, IDENTITY_REF_ANNOTATION, name);
}
