import { duration, flag, int, size, text } from './common.ts';
import { encryption as systemEncryption, encryptionKey } from './main-machine.ts';
import { always, embedded, erasable, optional, type Fields } from './types.ts';

const selector = embedded({ match: erasable(text) });
const sizes = { minSize: erasable(size), maxSize: size };
const mount = { disableAccessTime: flag, secure: flag };
const schedule = { enabled: flag, interval: duration };
const upkeep = { trim: schedule, scrub: schedule };
const xfs = { minAllocationGroupSize: erasable(size) };
const tpm: Fields = { options: { pcrs: [int] }, checkSecurebootStatusOnEnroll: flag };

const volume: Fields = {
  name: text,
  provisioning: embedded({ diskSelector: selector, grow: flag, ...sizes }),
  encryption: embedded({
    ...systemEncryption,
    provider: text,
    keys: always([{ ...encryptionKey, tpm, lockToState: flag }]),
    allowDiscards: flag,
  }),
};

export const storageKinds: Record<string, Fields> = {
  ExistingVolumeConfig: {
    name: text,
    discovery: embedded({ volumeSelector: selector }),
    mount: embedded({ readOnly: flag, ...mount }),
    ...upkeep,
  },
  ExternalVolumeConfig: {
    name: text,
    filesystemType: text,
    mount: { readOnly: flag, ...mount, virtiofs: { tag: text } },
  },
  FilesystemScrubConfig: { interval: duration },
  FilesystemTrimConfig: { interval: duration },
  LVMLogicalVolumeConfig: {
    name: text,
    type: text,
    mirrors: optional(int),
    stripes: optional(int),
    provisioning: embedded({ volumeGroup: text, ...sizes }),
  },
  LVMVolumeGroupConfig: { name: text, provisioning: embedded({ volumeSelector: selector }) },
  RAIDArrayConfig: { name: text, level: text, metadata: text, provisioning: embedded({ volumeSelector: selector }) },
  RawVolumeConfig: volume,
  SwapVolumeConfig: volume,
  UserVolumeConfig: {
    ...volume,
    volumeType: text,
    filesystem: embedded({ type: text, projectQuotaSupport: flag, xfs }),
    mount,
    ...upkeep,
  },
  VolumeConfig: { ...volume, filesystem: embedded({ xfs }), mount, ...upkeep },
  ZswapConfig: { maxPoolPercent: optional(int), shrinkerEnabled: flag },
};
