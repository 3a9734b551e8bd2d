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

/** As Go does: `$1x` names the group `1x`, and an empty match right after another does not count. */
export function replaceMatches(pattern: string, text: string, replacement: string): string {
  const references = replacement.split(/\$(\$|\w+|\{\w+\})/);
  const matcher = matcherOf(pattern, text);
  function* parts(): Generator<string> {
    let end: number | undefined;
    while (matcher.find()) {
      if (matcher.end() === end) continue;
      yield text.slice(end, matcher.start());
      yield* references.map((part, index) => (index % 2 === 0 || part === '$' ? part : groupOf(matcher, part)));
      end = matcher.end();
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
