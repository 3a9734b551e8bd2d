import { X509Certificate } from 'node:crypto';
import { Stalled, type Client } from '@pentad/shared-runtime';
import type { TlsSettings } from '@pentad/shared-runtime/http';
import { CA_SETTING, Setting, settingValue, TLS_MODE_SETTING } from './kinds.ts';

export interface TrustOptions {
  /** Whether the Setting `agent-tls-mode` counts. */
  agentTlsMode: boolean;
  insecureSkipVerify: boolean;
}

const untrusted = (problem: string): Stalled =>
  new Stalled('RancherTrustInvalid', `Cannot tell how to verify Rancher's certificate: ${problem}`);

/** Whom to trust for Rancher's certificate: the same authorities as its agents do. */
export async function rancherTrust(client: Client, options: TrustOptions): Promise<TlsSettings> {
  if (options.insecureSkipVerify) return { rejectUnauthorized: false };
  if (!options.agentTlsMode) return {};
  const mode = settingValue(await requireSetting(client, TLS_MODE_SETTING));
  if (mode === 'system-store') return {};
  if (mode !== 'strict') throw untrusted(`the Setting ${TLS_MODE_SETTING} is "${mode}", not strict or system-store`);
  const ca = (await requireSetting(client, CA_SETTING)).value ?? '';
  if (!isCertificate(ca)) {
    throw untrusted(`${TLS_MODE_SETTING} is strict, but the Setting ${CA_SETTING} holds no PEM certificate`);
  }
  return { ca };
}

async function requireSetting(client: Client, name: string): Promise<Setting> {
  const setting = await client.find(Setting, { name });
  if (!setting) throw untrusted(`the Setting ${name} does not exist`);
  return setting;
}

function isCertificate(pem: string): boolean {
  try {
    new X509Certificate(pem);
    return true;
  } catch {
    return false;
  }
}
