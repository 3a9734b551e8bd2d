import { RE2JS, type Matcher } from 're2js';
import { joined } from './values.ts';

const MAX_PATTERN_LENGTH = 4096;

/** RE2 has the syntax of Go's regular expressions, and takes linear time as they do. */
export function matcherOf(pattern: string, text: string): Matcher {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new Error(`the pattern is longer than the limit of ${MAX_PATTERN_LENGTH} characters`);
  }
  return RE2JS.compile(pattern).matcher(text);
}

export function firstMatch(pattern: string, text: string): string {
  const matcher = matcherOf(pattern, text);
  return matcher.find() ? (matcher.group() ?? '') : '';
}

/** As in Go, an empty match right after another does not count. */
function* spansOf(matcher: Matcher): Generator<[number, number]> {
  for (let end: number | undefined; matcher.find(); end = matcher.end()) {
    if (matcher.end() !== end) yield [matcher.start(), matcher.end()];
  }
}

/** A negative limit is none. */
export function allMatches(pattern: string, text: string, limit: number): string[] | null {
  const spans = spansOf(matcherOf(pattern, text)).take(limit < 0 ? Infinity : limit);
  const matches = spans.map((span) => text.slice(...span)).toArray();
  return matches.length > 0 ? matches : null;
}

export function splitAtMatches(pattern: string, text: string, limit: number): string[] | null {
  if (limit === 0) return null;
  const parts = [];
  let [from, last] = [0, -1];
  for (const [start, end] of spansOf(matcherOf(pattern, text))) {
    if (parts.length === limit - 1) break;
    if (end > 0) parts.push(text.slice(from, start));
    [from, last] = [end, start];
  }
  return last === text.length && text !== '' ? parts : [...parts, text.slice(from)];
}

/** As in Go, `$1x` names the group `1x`. */
export function replaceMatches(pattern: string, text: string, replacement: string): string {
  const references = replacement.split(/\$(\$|\w+|\{\w+\})/);
  const matcher = matcherOf(pattern, text);
  function* parts(): Generator<string> {
    let end: number | undefined;
    for (const span of spansOf(matcher)) {
      yield text.slice(end, span[0]);
      yield* references.map((part, index) => (index % 2 === 0 || part === '$' ? part : groupOf(matcher, part)));
      end = span[1];
    }
    yield text.slice(end);
  }
  return joined(parts());
}

function groupOf(matcher: Matcher, reference: string): string {
  const name = reference.replace(/[{}]/g, '');
  if (/^\d+$/.test(name)) return Number(name) <= matcher.groupCount() ? (matcher.group(Number(name)) ?? '') : '';
  return Object.hasOwn(matcher.namedGroups, name) ? (matcher.group(name) ?? '') : '';
}
