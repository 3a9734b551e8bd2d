import {
  address,
  addressAndPort,
  choice,
  duration,
  flag,
  int,
  portRange,
  prefix,
  text,
  uint16,
  uint32,
  uint8,
} from './common.ts';
import { hostDNS } from './main-machine.ts';
import { kubeSpan } from './main-network.ts';
import { always, anything, embedded, erasable, map, optional, replaced, type Fields } from './types.ts';

const count = optional(uint32);
const byte = optional(uint8);

const link: Fields = {
  name: text,
  up: flag,
  mtu: uint32,
  addresses: [{ address: always(prefix), routePriority: count }],
  routes: [{ destination: prefix, gateway: address, source: address, metric: uint32, mtu: uint32, table: text }],
  multicast: flag,
};
const masterLink: Fields = { ...link, hardwareAddr: text, links: [text] };
const dhcp = { name: text, routeMetric: uint32, ignoreHostname: flag, clientIdentifier: text, duidRaw: text };
const probe = { name: text, interval: duration, failureThreshold: int, timeout: duration };

const bond: Fields = {
  ...masterLink,
  ...{ bondMode: text, xmitHashPolicy: text, arpValidate: text, arpAllTargets: text, lacpRate: text },
  ...{ failOverMac: text, adSelect: text, adLACPActive: text, primary: text, primaryReselect: text },
  ...{ miimon: count, updelay: count, downdelay: count, arpInterval: count, resendIGMP: count, minLinks: count },
  ...{ lpInterval: count, packetsPerSlave: count, peerNotifDelay: count },
  ...{ numPeerNotif: byte, tlbLogicalLb: byte, allSlavesActive: byte, missedMax: byte },
  adActorSysPrio: optional(uint16),
  adUserPortKey: optional(uint16),
  arpIpTargets: [address],
  nsIp6Targets: [address],
  useCarrier: flag,
};

const bgpNeighbor: Fields = {
  address: text,
  link: text,
  peerASN: uint32,
  localASN: uint32,
  passive: flag,
  holdTime: duration,
  bfd: { transmitInterval: duration, receiveInterval: duration, detectMultiplier: int },
};

export const networkKinds: Record<string, Fields> = {
  BGPInstanceConfig: {
    ...{ name: text, vrf: text, localASN: uint32, routerID: text, routeSource: text },
    ...{ multipath: flag, maxPaths: int, installRoutes: flag },
    advertise: replaced([text]),
    importRoutes: replaced([{ bgpInstance: text, prefixes: [text] }]),
    neighbors: replaced([bgpNeighbor]),
  },
  BlackholeRouteConfig: { name: text, metric: uint32 },
  BondConfig: bond,
  BridgeConfig: { ...masterLink, stp: embedded({ enabled: flag }), vlan: embedded({ filtering: flag }) },
  DHCPv4Config: { ...dhcp, ignoreRoutes: flag },
  DHCPv6Config: dhcp,
  DummyLinkConfig: { ...link, hardwareAddr: text },
  EthernetConfig: {
    name: text,
    features: map(flag),
    rings: {
      ...{ rx: count, tx: count, 'rx-mini': count, 'rx-jumbo': count, 'rx-buf-len': count, 'cqe-size': count },
      ...{ 'tx-push': flag, 'rx-push': flag, 'tx-push-buf-len': count, 'tcp-data-split': flag },
    },
    channels: { rx: count, tx: count, other: count, combined: count },
    wakeOnLan: [text],
  },
  HCloudVIPConfig: { name: text, link: always(text), apiToken: always(text) },
  HTTPProbeConfig: { ...probe, url: text },
  HostnameConfig: { auto: choice(['stable', 'off']), hostname: text },
  KubeSpanConfig: kubeSpan,
  KubeSpanEndpointsConfig: { extraAnnouncedEndpoints: always([addressAndPort]) },
  Layer2VIPConfig: { name: text, link: always(text) },
  LinkAliasConfig: { name: text, selector: embedded({ match: erasable(text) }) },
  LinkConfig: link,
  NetworkDefaultActionConfig: { ingress: always(choice(['accept', 'block'], 'accept')) },
  NetworkRuleConfig: {
    name: text,
    portSelector: always(embedded({ ports: always(replaced([portRange])), protocol: text })),
    ingress: always(replaced([{ subnet: always(prefix), except: prefix }])),
  },
  ResolverConfig: {
    nameservers: [{ address: always(address), protocol: text, tlsServerName: text }],
    searchDomains: embedded({ domains: [text], disableDefault: flag }),
    hostDNS,
  },
  RoutingRuleConfig: {
    ...{ name: text, src: prefix, dst: prefix, table: text, action: anything },
    ...{ iifName: text, oifName: text, fwMark: uint32, fwMask: uint32 },
  },
  StaticHostConfig: { name: text, hostnames: always([text]) },
  TCPProbeConfig: { ...probe, endpoint: text },
  TimeSyncConfig: {
    enabled: flag,
    bootTimeout: duration,
    ntp: { servers: [text], useNTS: flag },
    ptp: { devices: [text] },
  },
  VLANConfig: { ...link, vlanID: uint16, vlanMode: text, parent: text },
  VRFConfig: { ...masterLink, table: text },
  VethConfig: { ...link, peer: link },
  WireguardConfig: {
    ...link,
    privateKey: text,
    listenPort: int,
    firewallMark: int,
    peers: [
      {
        publicKey: text,
        presharedKey: text,
        endpoint: text,
        persistentKeepaliveInterval: duration,
        allowedIPs: [prefix],
      },
    ],
  },
};
