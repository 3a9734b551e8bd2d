import { createPrivateKey, X509Certificate } from 'node:crypto';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { parse, stringify } from 'yaml';
import {
  formatBundle,
  formatClientConfig,
  generateBundle,
  isIssuedBy,
  issueClientCredentials,
  parseBundle,
  parseClientConfig,
  parseContract,
} from '../../src/talos/index.ts';
import { baseAt, bundle, render } from './configs.ts';
import { documentsOf, generateConfig, generateSecrets, talosctl, validateConfig } from './talosctl.ts';

const DAY = 86_400_000;
const decode = (text) => Buffer.from(text, 'base64').toString();

/** Everything about a PEM block but its random parts. */
function traitsOf(pem: string) {
  if (!pem.includes('CERTIFICATE')) {
    const key = createPrivateKey(pem.replaceAll('ED25519 ', ''));
    return [pem.split('\n')[0], key.asymmetricKeyType, key.asymmetricKeyDetails];
  }
  const certificate = new X509Certificate(pem);
  const { subject, issuer, ca, keyUsage, signatureAlgorithmOid, validFromDate, validToDate, raw } = certificate;
  // The DER of the key usage extension, which Node does not expose, and the two key identifiers.
  const usage = /0603551d0f(0101ff)?04040302(....)/.exec(raw.toString('hex')).slice(1);
  const identifiers = ['0603551d0e', '0603551d23'].map((oid) => raw.includes(Buffer.from(oid, 'hex')));
  const days = Math.round((validToDate.getTime() - validFromDate.getTime()) / DAY);
  return { subject, issuer, ca, keyUsage, signatureAlgorithmOid, usage, identifiers, days };
}

function shapeOf(bundleText: string) {
  return parse(bundleText, (key, value) => {
    if (typeof value !== 'string') return value;
    return key === 'crt' || key === 'key' ? traitsOf(decode(value)) : value.length;
  });
}

describe.each(['v1.2', 'v1.6', 'v1.7'])('a bundle for %s', (version) => {
  let ours, theirs;
  beforeAll(async () => {
    [ours, theirs] = await Promise.all([generateBundle(parseContract(version), new Date()), generateSecrets(version)]);
  });

  it("has the fields, key types and certificates of talosctl's", () => {
    expect(shapeOf(formatBundle(ours))).toEqual(shapeOf(theirs));
  });

  it('from us gives talosctl a valid config', async () => {
    const config = await generateConfig({ bundle: formatBundle(ours), version, type: 'controlplane' });
    expect(await validateConfig(config)).toContain('is valid');
  });

  it('from talosctl gives us the config that it gives talosctl', async () => {
    const config = await generateConfig({ bundle: theirs, version, type: 'controlplane' });
    expect(render(baseAt(version, { bundle: parseBundle({ bundle: theirs }) })).documents).toEqual(documentsOf(config));
  });
});

describe('a stored bundle', () => {
  const { certs, secrets, trustdinfo } = parse(formatBundle(bundle));
  const legacy = {
    certs: stringify({ admin: null, ...certs }),
    kubeSecrets: stringify(secrets),
    trustdInfo: stringify(trustdinfo),
  };

  it('in the legacy form keeps every secret, and turns discovery off', async () => {
    expect(parseBundle(legacy)).toEqual({ ...bundle, cluster: undefined });
    const { main, text } = render(baseAt('v1.12', { bundle: parseBundle(legacy) }));
    expect(main.cluster.discovery.enabled).toBe(false);
    expect(await validateConfig(text)).toContain('is valid');
  });

  it('in the legacy form gives no discovery documents at 1.14', () => {
    expect(render(baseAt('v1.14', { bundle: parseBundle(legacy) })).text).not.toContain('Discovery');
  });

  it('reads the same with CRLF and a byte order mark', () => {
    expect(parseBundle({ bundle: `\ufeff${formatBundle(bundle).replaceAll('\n', '\r\n')}` })).toEqual(bundle);
  });

  it.each([
    [{}, /^a secrets bundle needs the key bundle/],
    [{ ...legacy, bundle: '' }, /^bundle: missing or malformed$/],
    [{ bundle: 'secrets: [hunter2' }, /^key bundle: is not valid YAML at line 1, column \d+ \([a-z ]+\)$/],
    [{ ...legacy, certs: stringify({ ...certs, os: { crt: 'hunter2' } }) }, /^bundle.certs.os.crt: missing or mal/],
  ])('is refused by place when unreadable (%#)', (data, message) => expect(() => parseBundle(data)).toThrow(message));
});

describe('a client config', () => {
  const now = new Date(Math.floor(Date.now() / 1000) * 1000);
  let credentials, text, theirs;
  beforeAll(async () => {
    credentials = await issueClientCredentials(bundle.certs.os, now);
    text = formatClientConfig({ clusterName: 'demo', endpoints: ['192.0.2.1', '2001:db8::1'], credentials });
    theirs = await generateConfig({ bundle: formatBundle(bundle), version: 'v1.12', type: 'talosconfig' });
  });

  it('is read by talosctl as an administrator of the cluster', async () => {
    const info = await talosctl(['--talosconfig', 'client', 'config', 'info', '-o', 'json'], { client: text });
    expect(JSON.parse(info)).toMatchObject({
      context: 'demo',
      endpoints: ['192.0.2.1', '2001:db8::1'],
      roles: ['os:admin'],
    });
  });

  it('holds a certificate and key like those of talosctl, from the same authority', () => {
    const expected = parseClientConfig(theirs).credentials;
    expect([credentials.crt, credentials.key].map(traitsOf)).toEqual([expected.crt, expected.key].map(traitsOf));
    expect(credentials.ca).toBe(expected.ca);
    expect([credentials, expected].map((issued) => isIssuedBy(issued, bundle.certs.os))).toEqual([true, true]);
  });

  it('tells when it expires', () => {
    expect(parseClientConfig(text).notAfter.getTime()).toBe(now.getTime() + 365 * DAY);
  });

  it("is not taken for another authority's, even with that authority's certificate pasted in", async () => {
    const { os } = (await generateBundle(parseContract('v1.6'), now)).certs;
    expect([credentials, { ...credentials, ca: os.crt }].map((issued) => isIssuedBy(issued, os))).toEqual([
      false,
      false,
    ]);
  });

  it('is unusable when damaged or when the key is not that of the certificate', () => {
    const mixed = { clusterName: 'demo', endpoints: [], credentials: { ...credentials, key: bundle.certs.os.key } };
    for (const bad of ['', '[', text.slice(0, 900), formatClientConfig(mixed)]) {
      expect(parseClientConfig(bad)).toBeUndefined();
    }
  });

  it('is not issued by an authority whose key does not match', async () => {
    const authority = { ...bundle.certs.os, key: credentials.key };
    await expect(issueClientCredentials(authority, now)).rejects.toThrow('matching private key');
  });
});
