import { isIP, SocketAddress } from 'node:net';
import { isJsonObject, isList, textAt, valueAt } from '@pentad/shared-runtime/data';
import { unlessRefused } from './error.ts';
import { fromBase64, type CertificateAndKey } from './pem.ts';
import { readTextYaml } from './yaml/read.ts';

/** What the controller needs to know about a config, in whichever layout it comes. */
export interface ConfigFacts {
  clusterName?: string;
  osAuthority?: CertificateAndKey;
  kubernetesAuthority?: CertificateAndKey;
  virtualIps: string[];
}

/** Never refuses: a config that cannot be read has no facts. */
export function inspectMachineConfig(text: string): ConfigFacts {
  return collectFacts(unlessRefused(() => readTextYaml(text)) ?? []);
}

export function collectFacts(documents: readonly unknown[]): ConfigFacts {
  const ofKind = (kind?: string): unknown[] =>
    documents.filter((document) => isJsonObject(document) && textAt(document, 'kind') === kind);
  const [main] = ofKind();
  const [serverCA] = ofKind('KubeAPIServerCAConfig');
  const links = listAt(main, 'machine.network.interfaces').flatMap((link) => [link, ...listAt(link, 'vlans')]);
  const addresses = [
    ...links.map((link) => textAt(link, 'vip.ip')),
    ...[...ofKind('Layer2VIPConfig'), ...ofKind('HCloudVIPConfig')].map((document) => textAt(document, 'name')),
  ];
  return {
    clusterName: textAt(ofKind('KubeClusterConfig')[0], 'clusterName') ?? textAt(main, 'cluster.clusterName'),
    osAuthority: encodedPairAt(main, 'machine.ca'),
    kubernetesAuthority:
      pair(textAt(serverCA, 'issuingCA.cert'), textAt(serverCA, 'issuingCA.key')) ?? encodedPairAt(main, 'cluster.ca'),
    virtualIps: [...new Set(addresses.filter((address) => address !== undefined).map(canonicalAddress))],
  };
}

/** An IPv6 address has many spellings, and nodes report the shortest. */
function canonicalAddress(address: string): string {
  return isIP(address) === 6 && !address.includes('%')
    ? new SocketAddress({ address, family: 'ipv6' }).address
    : address;
}

function listAt(root: unknown, path: string): unknown[] {
  const value = valueAt(root, path.split('.'));
  return isList(value) ? value : [];
}

function pair(crt?: string, key?: string): CertificateAndKey | undefined {
  return crt && key ? { crt, key } : undefined;
}

function encodedPairAt(root: unknown, path: string): CertificateAndKey | undefined {
  return pair(fromBase64(textAt(root, `${path}.crt`) ?? ''), fromBase64(textAt(root, `${path}.key`) ?? ''));
}
