import { BlockList, isIPv6 } from 'node:net';

const familyOf = (range: string): 'ipv4' | 'ipv6' => (isIPv6(range.split('/')[0] ?? '') ? 'ipv6' : 'ipv4');

export function prefixLength(range: string): number {
  return Number(range.split('/')[1] ?? (familyOf(range) === 'ipv6' ? 128 : 32));
}

/** Whether all of `inner`, a range or an address, lies in `outer`. */
export function contains(outer: string, inner: string): boolean {
  const family = familyOf(outer);
  if (family !== familyOf(inner) || prefixLength(outer) > prefixLength(inner)) return false;
  const list = new BlockList();
  list.addSubnet(outer.split('/')[0] ?? '', prefixLength(outer), family);
  return list.check(inner.split('/')[0] ?? '', family);
}

export const overlap = (a: string, b: string): boolean => contains(a, b) || contains(b, a);
