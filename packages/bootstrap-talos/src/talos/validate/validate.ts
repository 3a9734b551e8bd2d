import { isJsonObject, isList, ownValue } from '@pentad/shared-runtime/data';
import { formatContract, isAtLeast, type Contract } from '../contract.ts';
import { isMain, type ConfigDocument } from '../documents.ts';
import { describeAt, shorten, TalosError, type Path } from '../error.ts';
import { NEWEST_CONTRACT } from '../generate/versions.ts';
import { field, isSet, needs, type Rules } from './checks.ts';
import { CONTROL_PLANE_KINDS, KIND_RULES } from './kind-rules.ts';
import { CONTROL_PLANE_RULES, MAIN_RULES, WORKER_RULES } from './main-rules.ts';
import { noveltiesIn } from './versions.ts';

export interface Target {
  /** The Talos that the nodes run. */
  version: Contract;
  /** Completes "if the nodes run …, ". */
  howToRaise: string;
}

/** Refuses a finished config that Talos would refuse, or with which a node is known not to come up. */
export function validateConfig(config: readonly ConfigDocument[], target: Target): void {
  const main = config.find(isMain)?.body;
  const isWorker = ['worker', 'join'].includes(String(field(main, 'machine.type')));
  for (const document of config) {
    const { body, type } = document;
    const kind = typeof body.kind === 'string' ? body.kind : '';
    const refuse = refuserOf(document);
    checkNames(document, target);
    if (isWorker && CONTROL_PLANE_KINDS.has(kind)) refuse([], 'is for control plane machines only');
    const ruleSets = isMain(document)
      ? [MAIN_RULES, isWorker ? WORKER_RULES : CONTROL_PLANE_RULES]
      : [
          type.fields.has('name') && type.fields.size > 3 ? { '': needs('name') } : {},
          ownValue(KIND_RULES, kind) as Rules | undefined,
        ];
    for (const [pattern, checks] of ruleSets.flatMap((rules) => Object.entries(rules ?? {}))) {
      for (const [path, value] of valuesAt(body, pattern.split('.').filter(Boolean), [])) {
        const problem = [checks]
          .flat()
          .map((check) => check(value))
          .find(Boolean);
        if (problem) refuse(path, problem);
      }
    }
  }
  checkAcrossDocuments(config);
}

/** Refuses a document that the nodes' Talos does not have, before any setting is carried into it. */
export function requireKnownKinds(config: readonly ConfigDocument[], target: Target): void {
  for (const document of config) if (!isMain(document)) checkNames(document, target);
}

function refuserOf({ body }: ConfigDocument): (path: Path, problem: string) => never {
  const label = [body.kind, body.name].filter((part) => typeof part === 'string' && part !== '').join(' ');
  return (path, problem) => {
    throw new TalosError(`${label ? `${shorten(label)}: ` : ''}${describeAt(path, problem)}`);
  };
}

function checkNames(document: ConfigDocument, target: Target): void {
  const { body, type } = document;
  const refuse = refuserOf(document);
  const isBeyondUs = !isAtLeast(NEWEST_CONTRACT, formatContract(target.version));
  for (const { path, since } of isBeyondUs ? [] : noveltiesIn(body, type, target.version)) {
    const what = path.length === 0 ? 'kind' : 'field';
    if (since) refuse(path, `this ${what} needs Talos ${since}; if the nodes run that, ${target.howToRaise}`);
    refuse(
      path,
      `unknown ${what}; if the nodes run a Talos after ${formatContract(NEWEST_CONTRACT)}, ${target.howToRaise}`,
    );
  }
}

function* valuesAt(value: unknown, pattern: readonly string[], path: Path): Generator<[Path, unknown]> {
  const [step, ...rest] = pattern;
  if (value === undefined) return;
  if (step === undefined) yield [path, value];
  else if (step !== '*')
    yield* valuesAt(isJsonObject(value) ? ownValue(value, step) : undefined, rest, [...path, step]);
  else if (isList(value) || isJsonObject(value)) {
    for (const [key, child] of isList(value) ? value.entries() : Object.entries(value)) {
      yield* valuesAt(child, rest, [...path, key]);
    }
  }
}

function checkAcrossDocuments(config: readonly ConfigDocument[]): void {
  const main = config.find(isMain)?.body;
  const ofKind = (kind: string): unknown => config.find(({ body }) => body.kind === kind)?.body;
  const hasDiscovery =
    field(main, 'cluster.discovery.enabled') === true || ofKind('DiscoveryServiceConfig') !== undefined;
  const usesKubeSpan = [field(main, 'machine.network.kubespan'), ofKind('KubeSpanConfig')].some((each) =>
    field(each, 'enabled'),
  );
  const hasIdentity =
    ['id', 'secret'].every((name) => isSet(field(main, `cluster.${name}`))) || ofKind('DiscoveryIdentityConfig');
  if (main && !field(main, 'cluster.controlPlane.endpoint') && !ofKind('KubeClusterConfig')) {
    throw new TalosError('cluster.controlPlane: needs endpoint');
  }
  const encrypts = ['secretbox', 'aescbc'].some((cipher) => isSet(field(main, `cluster.${cipher}EncryptionSecret`)));
  const servesApi = isSet(field(main, 'cluster.ca.key')) || isSet(field(ofKind('KubeAPIServerCAConfig'), 'issuingCA'));
  if (servesApi && !encrypts && !ofKind('KubeEtcdEncryptionConfig')) {
    throw new TalosError(
      'a control plane machine needs a key to encrypt etcd with, such as cluster.secretboxEncryptionSecret',
    );
  }
  if (usesKubeSpan && !hasDiscovery) throw new TalosError('KubeSpan needs cluster discovery, which is off');
  if (hasDiscovery && !hasIdentity) throw new TalosError('cluster discovery needs cluster.id and cluster.secret');
}
