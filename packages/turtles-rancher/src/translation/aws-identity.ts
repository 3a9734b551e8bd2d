import { defineKind, type KubeObject, type Secret } from '@pentad/shared-runtime';
import { IDENTITY_REF_ANNOTATION, SOURCE_ID_ANNOTATION } from '../api/names.ts';

export const AWS_PROVIDER = { namespace: 'capa-system', name: 'aws' };

export interface AwsIdentity extends KubeObject {
  spec?: { secretRef?: string; allowedNamespaces?: { list?: string[] } };
}
export const AwsIdentity = defineKind<AwsIdentity>({
  apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2',
  kind: 'AWSClusterStaticIdentity',
  plural: 'awsclusterstaticidentities',
  namespaced: false,
});

/** The data of the Secret that the AWS provider reads, if the credential has both keys. */
export function awsKeysOf({ data = {} }: Secret): Record<string, string> | undefined {
  const { 'amazonec2credentialConfig-accessKey': id, 'amazonec2credentialConfig-secretKey': key } = data;
  return id && key ? { AccessKeyID: id, SecretAccessKey: key } : undefined;
}

/** A restored credential has a new UID, but still names its identity. */
export function isTranslationOf({ metadata }: KubeObject, credential: KubeObject): boolean {
  const source = metadata.annotations?.[SOURCE_ID_ANNOTATION];
  const isNamed = credential.metadata.annotations?.[IDENTITY_REF_ANNOTATION] === metadata.name;
  return source === credential.metadata.uid || (source !== undefined && isNamed);
}
