// Which pull requests concern an object.
import { posix } from 'node:path';
import { RE2JS } from 're2js';
import type { Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';

/** The branch that a merge has to reach. A source that follows tags or a commit has the repository's default. */
export function baseBranchOf({ spec: { ref } }: GitRepository, defaultBranch: string): string {
  const named = /^refs\/heads\/(.+)/.exec(ref?.name ?? '')?.[1];
  return named ?? ref?.branch ?? (ref ? defaultBranch : 'master');
}

/** Whether one of the files is in the module, in a local module that it calls, or matches a pattern of the spec. */
export function touchesModule({ spec, status }: Terraform, files: string[]): boolean {
  const { path = '', tfVarsFiles = [], branchPlanner } = spec;
  const rooted = (name: string): string => posix.join('/', name, '/');
  const folders = [path, ...tfVarsFiles, ...(status?.modulePaths ?? [])].map(rooted);
  const patterns = (branchPlanner?.paths ?? []).map((pattern) => patternOf(rooted(pattern)));
  return files
    .map(rooted)
    .some((file) => folders.some((folder) => file.startsWith(folder)) || patterns.some((each) => each.matches(file)));
}

/** `*` stays within a folder's name, and `**` does not. A folder that matches brings all that is in it. */
function patternOf(glob: string): RE2JS {
  const parts = glob.split(/(\*\*\/|\*\*|\*)/);
  const wildcards: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*' };
  const source = parts.map((part, index) => (index % 2 === 0 ? RE2JS.quote(part) : wildcards[part])).join('');
  return RE2JS.compile(`${source}.*`);
}
