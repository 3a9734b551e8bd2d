import { createReadStream, statSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** Everyone's writes, and also the reads of ServiceAccounts. Never a body. */
export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [
    { level: 'None', users: ['system:apiserver'] },
    { level: 'Metadata', verbs: WRITES },
    { level: 'Metadata', userGroups: ['system:serviceaccounts'] },
  ],
};

export interface AuditEntry {
  user: string;
  verb: string;
  /** The plural, with its subresource if any: `machines/status`. */
  resource: string;
  namespace?: string;
  name?: string;
  code: number;
  dryRun?: true;
}

export type AuditQuery = Partial<AuditEntry>;

interface AuditEvent {
  verb: string;
  requestURI: string;
  user: { username?: string };
  objectRef?: { resource: string; subresource?: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
}

export function auditFile(directory: string): string {
  return path.join(directory, 'logs/audit.log');
}

/** What the API server says that it was asked from now on. An entry appears just after its reply, so await it. */
export class AuditLog {
  readonly #file: string;
  readonly #start: number;

  constructor(directory: string) {
    this.#file = auditFile(directory);
    this.#start = statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** The entries that have every value of the query, oldest first. */
  async requests(query: AuditQuery = {}): Promise<AuditEntry[]> {
    const wanted = Object.entries(query) as [keyof AuditEntry, unknown][];
    const bytes = await buffer(createReadStream(this.#file, { start: this.#start, highWaterMark: 2 ** 22 }));
    // The API server may have been halfway through the first line, and through the last.
    const completeLines = bytes
      .toString()
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{"kind":"Event"'));
    return completeLines
      .filter((line) => line.includes(query.namespace ?? query.user ?? ''))
      .map((line) => toEntry(JSON.parse(line) as AuditEvent))
      .filter((entry) => wanted.every(([field, value]) => value === undefined || entry[field] === value));
  }

  /** Attempts to write, refused ones included. */
  async writes(query: AuditQuery = {}): Promise<AuditEntry[]> {
    return (await this.requests(query)).filter(({ verb }) => WRITES.includes(verb));
  }
}

function toEntry({ verb, requestURI, user, objectRef, responseStatus }: AuditEvent): AuditEntry {
  return {
    user: user.username ?? '',
    verb,
    resource: [objectRef?.resource, objectRef?.subresource].filter(Boolean).join('/'),
    namespace: objectRef?.namespace,
    name: objectRef?.name,
    code: responseStatus?.code ?? 0,
    ...(requestURI.includes('dryRun=All') && { dryRun: true }),
  };
}
