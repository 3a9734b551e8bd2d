import compare from 'semver/functions/compare.js';
import satisfies from 'semver/functions/satisfies.js';
import { onText, type Functions } from './values.ts';

interface Version {
  Major: number;
  Minor: number;
  Patch: number;
  Prerelease: string;
  Metadata: string;
  Original: string;
}

/** Sprig also takes `v1.2`. */
function parse(text: string): Version {
  const [, major, minor = 0, patch = 0, Prerelease = '', Metadata = ''] =
    /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\w.-]+))?(?:\+([\w.-]+))?$/.exec(text) ?? [];
  if (major === undefined) throw new Error('the text is not a semantic version');
  return { Major: Number(major), Minor: Number(minor), Patch: Number(patch), Prerelease, Metadata, Original: text };
}

function format({ Major, Minor, Patch, Prerelease }: Version): string {
  return `${Major}.${Minor}.${Patch}${Prerelease && `-${Prerelease}`}`;
}

/** Unlike npm's ranges, these have commas and `!=`, and any prerelease in one admits all prereleases. */
function meetsAll(constraints: string, version: Version): boolean {
  const words = constraints.replace(/(\S+) - (\S+)/g, '>=$1 <=$2').replace(/(?<=[<>=~^])\s+/g, '');
  const terms = words.split(/[\s,]+/).filter(Boolean);
  const results = terms.map((term) => {
    const [, operator = '', bound] = /^(!=|[<>]=?|=[<>]?|~>?|\^)?v?([\dxX*][\w.*+-]*)$/.exec(term) ?? [];
    if (bound === undefined) throw new Error('the constraint is not valid');
    if (operator !== '!=') {
      const range = operator.replace(/^=([<>])/, '$1=') + (bound.includes('-') ? format(parse(bound)) : bound);
      return satisfies(format(version), range, { includePrerelease: true });
    }
    const isWhole = /^\d+\.\d+\.\d+/.test(bound);
    return isWhole ? compare(format(version), format(parse(bound))) !== 0 : !satisfies(format(version), bound);
  });
  return results.every(Boolean) && (version.Prerelease === '' || words.includes('-'));
}

export const VERSIONS: Functions = {
  semver: onText(parse),
  semverCompare: onText((constraint, text) => constraint.split('||').some((each) => meetsAll(each, parse(text)))),
};
