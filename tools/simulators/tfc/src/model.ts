import { randomBytes } from 'node:crypto';

export function newId(prefix: string): string {
  return `${prefix}-${randomBytes(8).toString('hex')}`;
}

/** An organization token reads and sets variables. A `plan` token may queue runs, but not apply them. */
export type TokenKind = 'user' | 'plan' | 'organization';

/** What stands between a plan and its apply. */
export interface Checks {
  tasks?: Partial<Record<'pre_plan' | 'post_plan' | 'pre_apply' | 'post_apply', 'pass' | 'fail' | 'decision'>>;
  costEstimate?: boolean;
  policy?: 'pass' | 'soft-fail' | 'hard-fail';
}

export interface WorkspaceSettings {
  autoApply: boolean;
  allowDestroyPlan: boolean;
  executionMode: string;
  workingDirectory: string;
  checks: Checks;
  /** Such as `org/repo`. It only shows: no push arrives. */
  repository?: string;
}

export interface Workspace extends WorkspaceSettings {
  id: string;
  organization: string;
  name: string;
  lockedBy?: { type: 'runs' | 'users'; id: string };
  variables: Variable[];
  /** From variable sets. The workspace's own win. */
  inherited: Variable[];
  /** Each list is oldest first. */
  configurations: Configuration[];
  runs: Run[];
  states: StateVersion[];
  currentRun?: Run;
}

export interface Variable {
  id: string;
  versionId: string;
  key: string;
  value: string;
  description: string;
  category: string;
  hcl: boolean;
  sensitive: boolean;
}

export interface Configuration {
  id: string;
  workspace: Workspace;
  status: string;
  autoQueueRuns: boolean;
  speculative: boolean;
  /** The secret part of its upload URL. */
  ticket: string;
  archive?: Buffer;
  errorMessage?: string;
}

export interface Phase {
  id: string;
  status: 'pending' | 'running' | 'finished' | 'errored' | 'canceled' | 'unreachable';
  log: string;
  /** The secret part of its log URL. */
  ticket: string;
}

export interface Run {
  id: string;
  workspace: Workspace;
  configuration: Configuration;
  message: string;
  autoApply: boolean;
  isDestroy: boolean;
  refreshOnly: boolean;
  planOnly: boolean;
  /** As they were when the run was created, its own last. */
  variables: Pick<Variable, 'key' | 'value' | 'category' | 'hcl'>[];
  createdAt: string;
  status: string;
  timestamps: Record<string, string>;
  hasChanges: boolean;
  destructions: number;
  /** The plan as JSON. Made only for a run that destroys something and awaits confirmation, to save a process. */
  planJson?: string;
  plan: Phase;
  apply: Phase;
  /** Set while it waits for a person. */
  gate?: { awaits: 'confirmation' | 'override'; open: (go: boolean) => void };
  canceled: AbortController;
}

export interface Output {
  id: string;
  name: string;
  sensitive: boolean;
  type: unknown;
  value: unknown;
}

export interface StateVersion {
  id: string;
  run: Run;
  text: string;
  serial: number;
  resourceCount: number;
  outputs: Output[];
  processed: boolean;
  ticket: string;
}

const FINAL = ['applied', 'planned_and_finished', 'errored', 'discarded', 'canceled', 'policy_soft_failed'];

export function isFinal(run: Run): boolean {
  return FINAL.includes(run.status);
}

export function isDiscardable(run: Run): boolean {
  return run.status === 'pending' || run.gate !== undefined;
}

export function isCancelable(run: Run): boolean {
  return ['planning', 'applying'].includes(run.status);
}
