import { createReadStream } from 'node:fs';
import { parseWith } from '@pentad/shared-runtime';
import { decodeText, MIB, tryParseJson } from '@pentad/shared-runtime/data';
import { readLimited, type Environment } from '@pentad/shared-runtime/http';
import * as z from 'zod';

export interface Cloud {
  /** Azure Resource Manager. */
  manager: string;
  /** What tokens for it are asked for. */
  audience: string;
  authority: string;
  /** Ends the DNS name of a public address. */
  dnsSuffix: string;
}

export const PUBLIC_CLOUD = 'AzurePublicCloud';

export const CLOUDS: ReadonlyMap<string, Cloud> = new Map([
  [
    PUBLIC_CLOUD,
    {
      manager: 'https://management.azure.com',
      audience: 'https://management.azure.com',
      authority: 'https://login.microsoftonline.com',
      dnsSuffix: 'cloudapp.azure.com',
    },
  ],
  [
    'AzureChinaCloud',
    {
      manager: 'https://management.chinacloudapi.cn',
      audience: 'https://management.chinacloudapi.cn',
      authority: 'https://login.chinacloudapi.cn',
      dnsSuffix: 'cloudapp.chinacloudapi.cn',
    },
  ],
  [
    'AzureUSGovernmentCloud',
    {
      manager: 'https://management.usgovcloudapi.net',
      audience: 'https://management.usgovcloudapi.net',
      authority: 'https://login.microsoftonline.us',
      dnsSuffix: 'cloudapp.usgovcloudapi.net',
    },
  ],
]);

export const CLOUD_FILE_VARIABLE = 'AZURE_ENVIRONMENT_FILEPATH';
/** The name by which Microsoft's Go libraries and the cloud provider mean the cloud of that file. */
const CLOUD_IN_FILE = 'AzureStackCloud';

const https = z.url({ protocol: /^https$/ });
const cloudFile = z.object({
  name: z.string().optional(),
  resourceManagerEndpoint: https,
  activeDirectoryEndpoint: https,
  tokenAudience: z.string().optional(),
  resourceManagerVMDNSSuffix: z.string().min(1),
});

/** The clouds that clusters may name: the three of Microsoft, and the one in the controller's cloud file. */
export async function loadClouds(env: Environment): Promise<ReadonlyMap<string, Cloud>> {
  const path = env[CLOUD_FILE_VARIABLE];
  if (!path) return CLOUDS;
  const subject = `the cloud file ${path}`;
  const text = decodeText(await readLimited(createReadStream(path), { maxBytes: MIB, subject }));
  const json = tryParseJson(text);
  if (json === undefined) throw new Error(`${subject} is not JSON`);
  const file = parseWith(cloudFile, json, subject);
  const bare = (url: string): string => url.replace(/\/$/, '');
  const cloud = {
    manager: bare(file.resourceManagerEndpoint),
    audience: bare(file.tokenAudience || file.resourceManagerEndpoint),
    authority: bare(file.activeDirectoryEndpoint),
    dnsSuffix: file.resourceManagerVMDNSSuffix,
  };
  return new Map([[file.name || CLOUD_IN_FILE, cloud], [CLOUD_IN_FILE, cloud], ...CLOUDS]);
}
