import {
  cloneJson,
  isJsonObject,
  isList,
  jsonEqual,
  setValueAt,
  valueAt,
  type JsonObject,
} from '@pentad/shared-runtime/data';
import { isAtLeast, type Contract } from '../contract.ts';
import { shorten, TalosError } from '../error.ts';
import { API_VERSION } from '../schema/kinds.ts';
import { TOPICS, type Move, type Topic } from './table.ts';

const IDENTITY = new Set(['apiVersion', 'kind', 'name']);
const CONTROL_PLANE_TAINT = 'node-role.kubernetes.io/control-plane';
/** Lists that a patch replaces. All others grow. */
const REPLACED = /(?:pod|service)Subnets$|extraArgs\.|(?:auditPolicy|[cC]redentialProviderConfig)\./;

/** Documents, main first. The functions here change them in place. */
type Bodies = JsonObject[];

const at = (root: unknown, path: string): unknown => (path ? valueAt(root, path.split('.')) : root);
const put = (root: JsonObject, path: string, value: unknown): void => setValueAt(root, path.split('.'), value);
const documentOf = (bodies: Bodies, kind: string, name: unknown): JsonObject | undefined =>
  bodies.find((body) => body.kind === kind && body.name === name);

/** The paths under `value` that hold something. */
function settingsIn(value: unknown, path: string): string[] {
  if (isJsonObject(value)) return Object.entries(value).flatMap(([key, child]) => settingsIn(child, `${path}.${key}`));
  return value === undefined || value === '' || (isList(value) && value.length === 0) ? [] : [path];
}

function documentsOf({ kinds, moves }: Topic, bodies: Bodies): Bodies {
  // A system volume's document clashes only over its encryption.
  const [only] = moves;
  if (only?.kind === 'VolumeConfig')
    return [documentOf(bodies, only.kind, only.name) ?? {}].filter((body) => body.encryption);
  return bodies.filter(({ kind }) => typeof kind === 'string' && kinds.includes(kind));
}

/**
 * Talos refuses a config that has one topic both in the main document and in a document of its own. This brings each
 * such topic into one of the two. `generated` is the config before any patch: what a user wrote wins over it.
 */
export function settleMoves(
  patched: readonly JsonObject[],
  generated: readonly JsonObject[],
  version: Contract,
): Bodies | undefined {
  let bodies: Bodies | undefined;
  for (const topic of TOPICS.map((each) => knownTo(version, each))) {
    const current = bodies ?? [...patched];
    const [main] = current;
    if (!topic.old.some((path) => at(main, path) !== undefined) || documentsOf(topic, current).length === 0) continue;
    const [forward, backward] = [cloneJson(current), cloneJson(current)];
    const onlyOld = moveToNew(topic, forward, [...generated]);
    const onlyNew = onlyOld && moveToOld(topic, backward, [...generated]);
    if (onlyOld && onlyNew) {
      throw new TalosError(
        `${shorten(onlyOld)} has no place in a document of its own, and ${shorten(onlyNew)} has none in the main document. ` +
          'Talos refuses the two together: drop one',
      );
    }
    bodies = onlyOld ? backward : forward;
  }
  return bodies;
}

/** ResolverConfig is older than its `hostDNS`, which until then stands beside it in the main document. */
function knownTo(version: Contract, topic: Topic): Topic {
  const isKnown = (old: string): boolean => old !== 'machine.features.hostDNS' || isAtLeast(version, 'v1.14');
  return { ...topic, old: topic.old.filter(isKnown), moves: topic.moves.filter(({ old }) => isKnown(old)) };
}

/** Answers a setting that cannot move, if there is one. */
function moveToNew(topic: Topic, bodies: Bodies, generated: Bodies): string | undefined {
  const [main = {}] = bodies;
  for (const move of topic.moves) {
    const old = at(main, move.old);
    const value = move.toNew && settingsIn(old, '').length > 0 ? move.toNew(old) : old;
    if (settingsIn(value, '').length === 0) continue;
    for (const part of move.name === '*' && isList(value) ? value : [value]) {
      const name = move.name === '*' ? valueAt(part, ['name']) : move.name;
      let document = documentOf(bodies, move.kind, name);
      if (!document) bodies.push((document = { apiVersion: API_VERSION, kind: move.kind, name }));
      const base = at(documentOf(generated, move.kind, name), move.path);
      const merged = combine({ old: part, moved: at(document, move.path), base }, move.old, move);
      if (move.path) put(document, move.path, merged);
      else Object.assign(document, merged);
    }
    put(main, move.old, undefined);
  }
  applySwitches(topic, bodies);
  const [left] = topic.old.flatMap((path) => settingsIn(at(main, path), path));
  for (const path of topic.old) if (at(main, path) !== undefined) put(main, path, undefined);
  return left;
}

/** Old settings that the new layout expresses by the presence of something. */
function applySwitches({ old }: Topic, bodies: Bodies): void {
  const [main = {}] = bodies;
  const take = (path: string, ...values: unknown[]): boolean => {
    const isSet = old.some((parent) => path.startsWith(parent)) && values.includes(at(main, path));
    if (isSet) put(main, path, undefined);
    return isSet;
  };
  const drop = (kind: string): void => void bodies.splice(0, Infinity, ...bodies.filter((body) => body.kind !== kind));
  for (const path of ['cluster.allowSchedulingOnControlPlanes', 'cluster.allowSchedulingOnMasters']) {
    const taints = documentOf(bodies, 'KubeNodeConfig', undefined)?.taints;
    if (take(path, true) && isJsonObject(taints)) taints[CONTROL_PLANE_TAINT] = undefined;
    take(path, false);
  }
  if (take('cluster.network.cni.name', 'none')) drop('KubeFlannelCNIConfig');
  if (take('machine.features.kubePrism.enabled', false)) drop('KubePrismConfig');
  if (take('machine.features.kubernetesTalosAPIAccess.enabled', false)) drop('KubeTalosAPIAccessConfig');
  if (take('cluster.discovery.enabled', false)) drop('DiscoveryServiceConfig');
  take('cluster.network.cni.name', 'flannel');
  // The new layout always does these.
  for (const path of [
    ...['machine.features.kubePrism.enabled', 'machine.features.kubernetesTalosAPIAccess.enabled'],
    ...['cluster.discovery.enabled', 'cluster.discovery.registries.kubernetes.disabled'],
    ...['machine.kubelet.disableManifestsDirectory', 'cluster.apiServer.disablePodSecurityPolicy'],
    'machine.install.grubUseUKICmdline',
  ]) {
    take(path, true);
  }
}

/** Answers a setting that cannot move, if there is one. What we generated and has no old place is Talos's old default. */
function moveToOld(topic: Topic, bodies: Bodies, generated: Bodies): string | undefined {
  const [main = {}] = bodies;
  for (const document of documentsOf(topic, bodies)) {
    const kind = String(document.kind);
    const original = documentOf(generated, kind, document.name);
    const fields = (body: JsonObject = {}): JsonObject =>
      Object.fromEntries(Object.entries(body).filter(([key]) => !IDENTITY.has(key)));
    const rest = fields(document);
    for (const move of topic.moves.filter(
      (each) => each.kind === kind && [undefined, '*', document.name].includes(each.name),
    )) {
      const convert = (value: unknown): unknown => (value !== undefined && move.toOld ? move.toOld(value) : value);
      const [moved, base] = [rest, fields(original)].map((body) => convert(cloneJson(at(body, move.path))));
      if (moved === undefined) continue;
      const old = at(main, move.old);
      if (move.name !== '*') put(main, move.old, combine({ old, moved, base }, move.old, move));
      else put(main, move.old, withNamed(old, { name: document.name, ...(moved as JsonObject) }, move));
      for (const path of move.path ? [move.path] : Object.keys(rest)) put(rest, path, undefined);
    }
    const left = settingsIn(rest, '').find((path) => !jsonEqual(at(rest, path.slice(1)), at(original, path.slice(1))));
    if (left !== undefined) return `${kind}${left}`;
    bodies.splice(bodies.indexOf(document), 1);
  }
  return undefined;
}

function withNamed(list: unknown, moved: JsonObject, move: Move): unknown[] {
  const items = isList(list) ? list : [];
  const old = items.find((item) => valueAt(item, ['name']) === moved.name);
  return [...items.filter((item) => item !== old), combine({ old, moved, base: moved }, move.old, move)];
}

function combine({ old, moved, base }: Record<'old' | 'moved' | 'base', unknown>, path: string, move: Move): unknown {
  if (settingsIn(old, '').length === 0 && moved !== undefined) return moved;
  if (moved === undefined || jsonEqual(old, moved)) return old;
  if (isJsonObject(old) && isJsonObject(moved) && !(REPLACED.test(`${path}.`) && !path.endsWith('extraArgs'))) {
    return Object.fromEntries(
      [...new Set([...Object.keys(moved), ...Object.keys(old)])].map((key) => {
        const [inOld, inMoved, inBase] = [old, moved, base].map((side) => valueAt(side, [key]));
        return [key, combine({ old: inOld, moved: inMoved, base: inBase }, `${path}.${key}`, move)];
      }),
    );
  }
  if (isList(old) && isList(moved) && !REPLACED.test(path)) {
    return [...new Map([...moved, ...old].map((item) => [JSON.stringify(item), item])).values()];
  }
  if (jsonEqual(moved, base)) return old;
  throw new TalosError(`${shorten(path)} contradicts the same setting in ${move.kind}: keep one`);
}
