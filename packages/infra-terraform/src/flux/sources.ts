import { defineKind, type Kind, type KubeObject } from '@pentad/shared-runtime';

export interface Artifact {
  url: string;
  revision: string;
  digest?: string;
  size?: number;
}

export interface Source extends KubeObject {
  status?: { artifact?: Artifact };
}

const sourceKind = (kind: string, plural: string): Kind<Source> =>
  defineKind({ apiVersion: 'source.toolkit.fluxcd.io/v1', kind, plural });

export const SOURCE_KINDS = {
  GitRepository: sourceKind('GitRepository', 'gitrepositories'),
  Bucket: sourceKind('Bucket', 'buckets'),
  OCIRepository: sourceKind('OCIRepository', 'ocirepositories'),
};
export type SourceKindName = keyof typeof SOURCE_KINDS;
