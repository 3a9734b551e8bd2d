import { parseWith, Stalled } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import semver from 'semver';
import * as z from 'zod';
import { INSTALLED } from '../api/names.ts';
import { METADATA_FILE, unavailable } from './source.ts';

export const CURRENT_CONTRACT = 'v1beta2';
const CONTRACTS = ['v1beta1', CURRENT_CONTRACT];
/** A release series takes about 30 tokens. */
const LIMITS = { maxBytes: 256 * 1024, maxTokens: 10_000 };

const seriesSchema = z.object({ major: z.int().default(0), minor: z.int().default(0), contract: z.string() });
const metadataSchema = z.object({ releaseSeries: z.array(seriesSchema).min(1) });
export type Series = z.output<typeof seriesSchema>;

export function parseSeries(metadata: string): Series[] {
  try {
    return parseWith(metadataSchema, parseYamlDocuments(metadata, METADATA_FILE, LIMITS)[0], METADATA_FILE)
      .releaseSeries;
  } catch (cause) {
    throw unavailable("Cannot read the release's metadata", cause);
  }
}

export function seriesOf(series: readonly Series[], version: string): Series | undefined {
  return series.find(({ major, minor }) => major === semver.major(version) && minor === semver.minor(version));
}

/** The Cluster API contract that a version meets. */
export function contractOf(metadata: string, version: string): string {
  const contract = seriesOf(parseSeries(metadata), version)?.contract;
  if (contract && CONTRACTS.includes(contract)) return contract;
  const message = contract
    ? `${version} meets the contract ${contract}, but only ${CONTRACTS.join(' and ')} are supported`
    : `${METADATA_FILE} lists no release series for ${version}`;
  throw new Stalled('CAPIVersionIncompatibility', message, { conditions: [INSTALLED] });
}
