import { isDeepStrictEqual } from 'node:util';

// Every difference named here is listed in docs/patches.md.

const ABSENT_DOCUMENT = 'deleting from an absent document does nothing';
const UNITS = { h: 3600e9, m: 60e9, s: 1e9, ms: 1e6, GB: 1e9, GiB: 2 ** 30 };

const PLACEHOLDERS = ['url=', 'apiUrl=', 'provider=none', 'protocol=Protocol(0)'];

/** A collection that held only placeholders is itself left out. */
function withoutGaps(key: string, value) {
  if (!Array.isArray(value)) {
    return ['registries', 'mirrors', 'config'].includes(key) && Object.keys(value).length === 0 ? undefined : value;
  }
  const items = value.filter((item) => item !== undefined);
  return items.length > 0 ? items : undefined;
}

function rewrite(value, change: (key: string, value) => unknown) {
  return JSON.parse(JSON.stringify(value), change);
}

/** Where both sides accept. Each rewrite hides one difference, and the documents must be equal in all else. */
const REWRITES: Record<string, (documents) => unknown> = {
  'durations and sizes keep their spelling': (documents) =>
    rewrite(documents, (_, value) => {
      if (typeof value !== 'string' || !/^(?:[\d.]+ ?(?:h|ms|m|s|Gi?B))+$/.test(value)) return value;
      return [...value.matchAll(/([\d.]+) ?(\D+)/g)].reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
    }),
  'no placeholders for what is unset': (documents) =>
    rewrite(documents, (key, value) => {
      const isPlaceholder =
        value === null ||
        (typeof value === 'string' && PLACEHOLDERS.includes(`${key}=${value}`)) ||
        (key === 'encryption' && !value.provider && !value.keys);
      return isPlaceholder ? undefined : withoutGaps(key, value);
    }),
  'a hostname turns auto off': (documents) =>
    documents.map((document) => (document.hostname && document.auto ? { ...document, auto: 'off' } : document)),
  'machine.network.hostname displaces HostnameConfig': (documents) =>
    documents.filter(({ kind }) => kind !== 'HostnameConfig' || !documents[0].machine?.network?.hostname),
};

/** Where only talosctl refuses: its message, and what the patches must hold for that to be the cause. */
const ACCEPTED: [name: string, message: RegExp, patch: RegExp][] = [
  [ABSENT_DOCUMENT, /mismatch left \*decoder\.\w*[sS]elector|^panic: reflect.Value.Interface/, /\$patch: delete/],
  [ABSENT_DOCUMENT, /lookup failed/, /^\$patch: delete/],
  ['null items are dropped', /nil pointer dereference/, /- null/],
  ['whole and fractional numbers merge', /mismatch left (?:int right float64|float64 right int)/, /1\.5/],
  ['a port may be quoted', /invalid port range/, /"443"/],
];

/** Names the listed difference between two outcomes, each documents or the message of a refusal. */
export function explain(ours, theirs, patches: string[]) {
  if (typeof ours === 'string') {
    return /from names nothing/.test(ours) ? 'copying from an absent path is refused' : undefined;
  }
  if (typeof theirs === 'string') {
    return ACCEPTED.find(([, message, patch]) => message.test(theirs) && patches.some((text) => patch.test(text)))?.[0];
  }
  if (theirs.some((document) => Object.keys(document).length === 0)) return ABSENT_DOCUMENT;
  for (const [name, hide] of Object.entries(REWRITES)) {
    [ours, theirs] = [hide(ours), hide(theirs)];
    if (isDeepStrictEqual(ours, theirs)) return name;
  }
  return undefined;
}
