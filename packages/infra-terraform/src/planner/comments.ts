// The text of the planner's comments, and the commands in other people's.
import { keyOf } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { workspaceOf, type Terraform } from '../api/resources.ts';
import type { Comment } from '../git-hosts/repository.ts';
import type { Result } from './outcome.ts';

export interface Report {
  marker: string;
  primary: Terraform;
  copyName: string;
  commit: string;
  result: Result;
  /** As the runner stored it, with secrets hidden. */
  plan: string;
  /** Without it, only addresses and counts are shown. */
  showsValues: boolean;
  maxLength: number;
  folds: boolean;
}

const MARKER_START = '[//]: # (terraform-plan ';

/** Markdown that shows as nothing. Nobody can tell it beforehand, and another cluster's differs. */
export function markerOf(clusterId: string, ...subject: (string | number)[]): string {
  return `${MARKER_START}${sha256([clusterId, ...subject].join(' ')).slice(0, 24)})`;
}

/** The first one, since anyone can copy a marker once it has been posted. */
export function ownComment(comments: Comment[], marker: string, self: string | undefined): Comment | undefined {
  return comments.find(({ body, author }) => body.startsWith(marker) && author === (self ?? author));
}

export function isSameText(posted: string, wanted: string): boolean {
  return posted.replaceAll('\r', '').trim() === wanted.replaceAll('\r', '').trim();
}

/** `!replan`, with any names of objects, on a line of its own that is neither quoted nor code. */
export function asksForReplan({ body }: Comment, { metadata }: Terraform): boolean {
  if (body.startsWith(MARKER_START)) return false;
  const prose = body.replace(/^ {0,3}(`{3,}|~{3,})[^]*?(^ {0,3}\1|(?![^]))/gm, '');
  return prose.split('\n').some((line) => {
    const [command, ...names] = line.trimEnd().split(/[ \t]+/);
    return (
      command === '!replan' && (names.length === 0 || names.includes(metadata.name) || names.includes(keyOf(metadata)))
    );
  });
}

export function forkNotice(marker: string): string {
  const why = "A plan would run this fork's code with the cluster's credentials, so none is made.";
  return `${marker}\n\n${why} To get one, a maintainer can push the commits to a branch of this repository.`;
}

export function renderReport(report: Report): string {
  const { marker, primary, copyName, commit, result, showsValues, maxLength, folds } = report;
  const { metadata, spec } = primary;
  const code = (text: string): string => `\`${text.replace(/[`\s]/g, ' ')}\``;
  const head = [
    marker,
    `**Terraform ${code(keyOf(metadata))}: ${result.summary}**`,
    `Path ${code((spec.path ?? '') || '.')}, workspace ${code(workspaceOf(primary))}, commit ${commit.slice(0, 12)}`,
  ];
  const command = `${result.type === 'failed' ? 'get' : 'show plan'} ${copyName} -n ${metadata.namespace ?? ''}`;
  const foot = `${code(`tfctl ${command}`)} shows all of it. Comment \`!replan\` to plan again. Nothing is applied before the merge.`;
  const whole = result.type === 'failed' ? result.message : report.plan;
  const text = showsValues ? asDiff(whole) : result.type === 'failed' ? '' : addressesIn(whole);
  const compose = (shown: string): string => {
    const block = fenced(shown, result.type === 'failed' ? 'text' : 'diff');
    const body =
      folds && result.type === 'planned'
        ? `<details><summary>Show the plan</summary>\n\n${block}\n\n</details>`
        : block;
    return [...head, ...(shown === '' ? [] : [body]), foot].join('\n\n');
  };
  let shown = text;
  for (let room = maxLength; room > 0 && compose(shown).length > maxLength; room = Math.floor(room * 0.9)) {
    shown = `${text.slice(0, Math.max(0, text.lastIndexOf('\n', room)))}\n... cut to fit this comment`;
  }
  return compose(shown);
}

function addressesIn(plan: string): string {
  return (plan.match(/^ {2}# [^(].*/gm) ?? []).map((line) => line.trim()).join('\n');
}

/** A diff is coloured by the first character of each line. */
function asDiff(plan: string): string {
  return plan
    .replace(/^( +)([-+~]) /gm, (_match, indent: string, sign: string) => `${sign.replace('~', '!')}${indent} `)
    .trim();
}

/** With a fence that nothing in the text can close. */
function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
