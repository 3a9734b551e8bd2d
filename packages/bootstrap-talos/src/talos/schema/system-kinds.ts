import { by, duration, flag, int, pemPair, text, textMap, uint32 } from './common.ts';
import { registryAuth } from './main-machine.ts';
import { always, erasable, freeForm, keyed, optional, replaced, type Fields } from './types.ts';

const mount: Fields = { destination: text, options: [text] };

const container: Fields = {
  name: text,
  image: text,
  entrypoint: [text],
  args: [text],
  workingDir: text,
  runAs: { uid: optional(int), gid: optional(int) },
  environment: [text],
  mounts: [
    { userVolume: { name: text, ...mount }, tmpfs: { size: text, ...mount }, hostPath: { source: text, ...mount } },
  ],
  security: { profile: text, capabilities: { add: [text], drop: [text] } },
  network: { mode: text },
  resources: { limits: { cpu: text, memory: text } },
  dependsOn: { paths: [text], networks: [text], time: flag, containers: [text] },
};

const verificationRule: Fields = {
  image: text,
  skip: flag,
  deny: flag,
  keyless: { issuer: text, subject: text, subjectRegex: text },
  publicKey: { certificate: text },
};

const unattendedInstall: Fields = {
  reboot: flag,
  installer: { image: text },
  provisioning: { diskSelector: { match: erasable(text) }, wipe: flag },
};

export const systemKinds: Record<string, Fields> = {
  CRIBaseRuntimeSpecConfig: { overrides: replaced(freeForm) },
  CRICustomizationConfig: { name: text, content: text },
  ContainerConfig: container,
  EnvironmentConfig: { variables: textMap },
  EtcFileConfig: { name: text, mode: optional(uint32), contents: text },
  EventSinkConfig: { endpoint: always(text) },
  ExtensionServiceConfig: {
    name: text,
    configFiles: keyed(by('mountPath'), { content: always(text), mountPath: always(text) }),
    environment: [text],
  },
  ImageCacheConfig: { local: { enabled: flag } },
  ImageVerificationConfig: { rules: keyed(by('image'), replaced(verificationRule)) },
  KernelModuleConfig: { name: text, parameters: [text] },
  KmsgLogConfig: { name: text, url: text },
  OOMConfig: {
    triggerExpression: erasable(text),
    cgroupRankingExpression: erasable(text),
    strictCgroupClassOrdering: flag,
    sampleInterval: duration,
  },
  PCIDriverRebindConfig: { name: text, targetDriver: always(text) },
  RegistryAuthConfig: { name: text, ...registryAuth },
  RegistryMirrorConfig: { name: text, endpoints: [{ url: text, overridePath: flag }], skipFallback: flag },
  RegistryTLSConfig: { name: text, clientIdentity: pemPair, ca: text, insecureSkipVerify: flag },
  SecurityProfileConfig: { workloadIsolation: flag },
  SideroLinkConfig: { apiUrl: text, uniqueToken: text },
  SysctlConfig: { params: textMap },
  SysfsConfig: { params: textMap },
  TrustedRootsConfig: { name: text, certificates: always(text) },
  UdevRulesConfig: { rules: [text] },
  UnattendedInstallConfig: unattendedInstall,
  WatchdogTimerConfig: { device: always(text), timeout: duration },
};
