export interface Cloud {
  /** Azure Resource Manager, which is also the audience of its tokens. */
  manager: string;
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
      authority: 'https://login.microsoftonline.com',
      dnsSuffix: 'cloudapp.azure.com',
    },
  ],
  [
    'AzureChinaCloud',
    {
      manager: 'https://management.chinacloudapi.cn',
      authority: 'https://login.chinacloudapi.cn',
      dnsSuffix: 'cloudapp.chinacloudapi.cn',
    },
  ],
  [
    'AzureUSGovernmentCloud',
    {
      manager: 'https://management.usgovcloudapi.net',
      authority: 'https://login.microsoftonline.us',
      dnsSuffix: 'cloudapp.usgovcloudapi.net',
    },
  ],
]);
