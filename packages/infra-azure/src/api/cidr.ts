import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** Strict, where the library would also read `10.1/16` and octal. */
export function isCidr(text: string): boolean {
  const [, address = ''] = /^([^/%]+)\/\d+$/.exec(text) ?? [];
  return isIP(address) !== 0 && ipaddr.isValidCIDR(text);
}

export function hasIpv6(blocks: readonly string[] = []): boolean {
  return blocks.some((block) => block.includes(':'));
}

/** The addresses of a CIDR, parsed once for checks that compare each range with each. */
export interface Range {
  bits: number;
  first: bigint;
  last: bigint;
}

/** For a text that `isCidr`. */
export function rangeOf(cidr: string): Range {
  const [address, length] = ipaddr.parseCIDR(cidr);
  const bytes = Buffer.from(address.toByteArray());
  const bits = 8 * bytes.length;
  const hosts = (1n << BigInt(bits - length)) - 1n;
  const last = BigInt(`0x${bytes.toString('hex')}`) | hosts;
  return { bits, first: last - hosts, last };
}

export function overlap(a: Range, b: Range): boolean {
  return a.bits === b.bits && a.first <= b.last && b.first <= a.last;
}

/** The test of whether an address, or all of a range, lies in one of `blocks`. */
export function within(blocks: readonly string[] = []): (inner: string) => boolean {
  const ranges = blocks.filter(isCidr).map(rangeOf);
  return (inner) => {
    const cidr = isIP(inner) === 0 ? inner : `${inner}/${isIP(inner) === 4 ? 32 : 128}`;
    if (!isCidr(cidr)) return false;
    const { bits, first, last } = rangeOf(cidr);
    return ranges.some((outer) => outer.bits === bits && outer.first <= first && last <= outer.last);
  };
}

/** The test of whether an IPv4 address is one of the first four of a range, which Azure keeps for itself. */
export function reservedIn(blocks: readonly string[]): (address: string) => boolean {
  const isAmongFirst = within(blocks.map((block) => block.replace(/\/\d+$/, '/30')));
  return (address) => isIP(address) === 4 && isAmongFirst(address);
}
