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

export function overlap(a: string, b: string): boolean {
  return isWithin(a, [b]) || isWithin(b, [a]);
}

/** Whether an IPv4 address is one of the first four of a range, which Azure keeps for itself. */
export function isReserved(address: string, blocks: readonly string[] = []): boolean {
  return (
    isIP(address) === 4 &&
    isWithin(
      address,
      blocks.map((block) => block.replace(/\d+$/, '30')),
    )
  );
}

/** Whether an address, or all of a range, lies in one of `blocks`. */
export function isWithin(inner: string, blocks: readonly string[] = []): boolean {
  const range = isIP(inner) === 0 ? inner : `${inner}/${isIP(inner) === 4 ? 32 : 128}`;
  if (!isCidr(range)) return false;
  const [address, length] = ipaddr.parseCIDR(range);
  return blocks.filter(isCidr).some((block) => {
    const [network, bits] = ipaddr.parseCIDR(block);
    return network.kind() === address.kind() && bits <= length && address.match(network, bits);
  });
}
