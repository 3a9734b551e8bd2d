import { Stalled } from '@pentad/shared-runtime';

/** The parts of a resource ID. */
export interface Address {
  subscription: string;
  group: string;
  /** Such as `Microsoft.Network/virtualNetworks/subnets`. Empty for a resource group. */
  type: string;
  /** The name of the resource that holds it, if there is one. */
  parent: string;
  name: string;
}

/** A name must stay one step of the path, whatever a user typed. */
export function checkedName(name: string): string {
  if (/^\.*$|[/\\?#%]/.test(name)) {
    throw new Stalled('InvalidName', `"${name}" cannot be the name of an Azure resource: correct it in the spec`);
  }
  return name;
}

export function groupId(subscription: string, group: string): string {
  return `/subscriptions/${checkedName(subscription)}/resourceGroups/${checkedName(group)}`;
}

/** The ID of a resource in a group, or of a child within its parent. */
export function idIn(holder: string, { armType }: { armType: string }, name: string): string {
  const steps = armType.split('/');
  return `${holder}/${steps.length > 2 ? steps.slice(-1).join() : `providers/${armType}`}/${checkedName(name)}`;
}

export function addressOf(id: string): Address {
  const steps = id.split('/');
  const [, , subscription = '', , group = '', , provider, ...rest] = steps;
  const type = provider ? [provider, ...rest.filter((_, index) => index % 2 === 0)].join('/') : '';
  return { subscription, group, type, parent: rest.at(-3) ?? '', name: steps.at(-1) ?? '' };
}

/** Such as `Microsoft.Network`. A resource group has none. */
export function providerOf(path: string): string | undefined {
  return /.*\/providers\/([^/]+)/i.exec(path)?.[1];
}

export function parentOf(id: string): string {
  return id.split('/').slice(0, -2).join('/');
}

export function isResourceId(text: string): boolean {
  return /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers\/[^/]+(\/[^/]+\/[^/]+)+$/i.test(text);
}

export function withoutScheme(providerId: string): string {
  return providerId.replace(/^azure:\/\/\/?/, '/');
}

/** Azure ignores case in IDs, names and tag keys, and does not always return the case that it was given. */
export function sameText(a: string | undefined, b: string | undefined): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}

/** The test of whether a text is one of these, for lists too long to search each time. */
export function oneOf(texts: readonly (string | undefined)[]): (text: string | undefined) => boolean {
  const known = new Set(texts.map((each) => each?.toLowerCase()));
  return (text) => known.has(text?.toLowerCase());
}

export function isInside(id: string, holder: string): boolean {
  return id.toLowerCase().startsWith(`${holder.toLowerCase()}/`);
}

/** For the SDK's calls by ID, which take a ready-made path. */
export function pathOf(id: string): string {
  return id.split('/').filter(Boolean).map(checkedName).map(encodeURIComponent).join('/');
}

/** The short hash by which Go programs derive names, in hexadecimal. */
export function fnv1a(text: string): string {
  const hash = Buffer.from(text).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16);
}
