// Which pull requests concern an object.
import { posix } from 'node:path';
import type { Job } from '@pentad/shared-runtime';
import { RE2JS } from 're2js';
import type { Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';

/** The branch that a merge has to reach. A source that follows tags or a commit has the repository's default. */
export function baseBranchOf({ spec: { ref } }: GitRepository, defaultBranch: string): string {
  const named = /^refs\/heads\/(.+)/.exec(ref?.name ?? '')?.[1];
  return named ?? ref?.branch ?? (ref ? defaultBranch : 'master');
}

interface Paths {
  folders: string[];
  globs: string[];
}

/** The module, the local modules that it calls, and the patterns of the spec. */
export function pathsOf({ spec, status }: Terraform): Paths {
  const { path = '', tfVarsFiles = [], branchPlanner } = spec;
  return { folders: [path, ...tfVarsFiles, ...(status?.modulePaths ?? [])], globs: branchPlanner?.paths ?? [] };
}

/** Each path is tried on each file, so the two lengths multiply. */
const SMALL_SEARCH = 1_000_000;
/** Preparing a path costs as much as trying it on a name of this length. */
const PREPARATION = 1000;

/** Whether one of the files is among the paths. */
export const matchJob: Job<Paths & { files: string[] }, boolean> = {
  name: "matching a pull request's files",
  isSmall: ({ folders, globs, files }) =>
    (folders.length + globs.join('/').length) * (files.join('/').length + PREPARATION) <= SMALL_SEARCH,
  run({ folders, globs, files }) {
    const rooted = (name: string): string => posix.join('/', name, '/');
    const prefixes = folders.map(rooted);
    const patterns = globs.map((glob) => patternOf(rooted(glob)));
    return files
      .map(rooted)
      .some(
        (file) => prefixes.some((prefix) => file.startsWith(prefix)) || patterns.some((each) => each.matches(file)),
      );
  },
};

/** `*` stays within a folder's name, and `**` does not. A folder that matches brings all that is in it. */
function patternOf(glob: string): RE2JS {
  const parts = glob.split(/(\*\*\/|\*\*|\*)/);
  const wildcards: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*' };
  const source = parts.map((part, index) => (index % 2 === 0 ? RE2JS.quote(part) : wildcards[part])).join('');
  return RE2JS.compile(`${source}.*`);
}
