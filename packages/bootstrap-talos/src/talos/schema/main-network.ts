import { isJsonObject, valueAt } from '@pentad/shared-runtime/data';
import { by, duration, flag, int, text, uint16, uint32, uint8 } from './common.ts';
import { always, keyed, optional, type Fields } from './types.ts';

const selectorNames = { busPath: text, hardwareAddr: text, permanentAddr: text, pciID: text, driver: text };
const deviceSelector = { ...selectorNames, physical: flag };
const route = { network: always(text), gateway: always(text), source: text, metric: uint32, mtu: uint32 };

const addressing: Fields = {
  addresses: [text],
  cidr: text,
  dhcp: flag,
  dhcpOptions: { routeMetric: always(uint32), ipv4: flag, ipv6: flag, duidv6: text },
  vip: { ip: text, equinixMetal: { apiToken: always(text) }, hcloud: { apiToken: always(text) } },
};

const bond: Fields = {
  interfaces: always([text]),
  deviceSelectors: [deviceSelector],
  mode: always(text),
  arpIPTarget: [text],
  useCarrier: flag,
  ...{ xmitHashPolicy: text, lacpRate: text, adActorSystem: text, arpValidate: text, arpAllTargets: text },
  ...{ primary: text, primaryReselect: text, failOverMac: text, adSelect: text },
  ...{ miimon: uint32, updelay: uint32, downdelay: uint32, arpInterval: uint32, resendIgmp: uint32 },
  ...{ minLinks: uint32, lpInterval: uint32, packetsPerSlave: uint32, peerNotifyDelay: uint32 },
  ...{
    numPeerNotif: uint8,
    tlbDynamicLb: uint8,
    allSlavesActive: uint8,
    adActorSysPrio: uint16,
    adUserPortKey: uint16,
  },
};

function identifyInterface(item: unknown): string | undefined {
  const name = valueAt(item, ['interface']);
  if (name) return JSON.stringify(name);
  const selector = valueAt(item, ['deviceSelector']);
  // Talos never finds two selectors equal once they set `physical`.
  if (!isJsonObject(selector) || selector.physical !== undefined) return undefined;
  return JSON.stringify(Object.keys(selectorNames).map((key) => selector[key] ?? ''));
}

export const kubeSpan: Fields = {
  enabled: flag,
  advertiseKubernetesNetworks: flag,
  allowDownPeerBypass: flag,
  harvestExtraEndpoints: flag,
  mtu: optional(uint32),
  filters: { endpoints: [text], excludeAdvertisedNetworks: [text] },
};

/** `machine.network` in the main document. */
export const machineNetwork: Fields = {
  hostname: text,
  interfaces: keyed(identifyInterface, {
    interface: text,
    deviceSelector,
    ...addressing,
    routes: [route],
    bond,
    bridge: { interfaces: always([text]), stp: { enabled: flag }, vlan: { vlanFiltering: flag } },
    bridgePort: { master: text },
    vlans: keyed(by('vlanId'), { vlanId: always(uint16), ...addressing, routes: always([route]), mtu: uint32 }),
    mtu: int,
    ignore: flag,
    dummy: flag,
    wireguard: {
      privateKey: text,
      listenPort: int,
      firewallMark: int,
      peers: [{ publicKey: text, endpoint: text, persistentKeepaliveInterval: duration, allowedIPs: [text] }],
    },
  }),
  nameservers: [text],
  searchDomains: [text],
  extraHostEntries: [{ ip: always(text), aliases: always([text]) }],
  kubespan: kubeSpan,
  disableSearchDomain: flag,
};
