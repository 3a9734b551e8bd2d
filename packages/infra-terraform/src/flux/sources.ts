import { defineKind, type Condition, type Kind, type KubeObject } from '@pentad/shared-runtime';

export interface Artifact {
  url: string;
  revision: string;
  digest?: string;
  size?: number;
}

export interface Source extends KubeObject {
  status?: { artifact?: Artifact; conditions?: Condition[] };
}

export interface GitRepository extends Source {
  spec: { url: string; interval: string; ref?: { branch?: string; name?: string } };
}

const sourceKind = <T extends Source = Source>(kind: string, plural: string): Kind<T> =>
  defineKind({ apiVersion: 'source.toolkit.fluxcd.io/v1', kind, plural });

export const GitRepository = sourceKind<GitRepository>('GitRepository', 'gitrepositories');

export const SOURCE_KINDS: Record<SourceKindName, Kind<Source>> = {
  GitRepository,
  Bucket: sourceKind('Bucket', 'buckets'),
  OCIRepository: sourceKind('OCIRepository', 'ocirepositories'),
};
export type SourceKindName = 'GitRepository' | 'Bucket' | 'OCIRepository';
