/** A pure function of users' input that may take too long, or too much memory, for the controller's own thread. */
export interface Job<Input = unknown, Output = unknown> {
  /** Names the work in errors, and must be unique: "rendering the components". */
  name: string;
  /** Input and output must survive a structured clone. Of an error, the message and any reason arrive. */
  run(input: Input): Output;
  /** Input that is sure to take under 0.1 s runs in place, which saves starting a process. */
  isSmall?(input: Input): boolean;
  /** 30 s by default. */
  timeoutMs?: number;
}

export interface JobRequest {
  name: string;
  input: unknown;
}

export type JobReply = { output: unknown } | { error: { name: string; message: string; reason?: string } };

/** The first argument of the program when it runs jobs for its parent. */
export const JOB_COMMAND = '--run-jobs';
export const JOB_TIMEOUT_MS = 30_000;
/** With the controller beside it, this fits into the chart's 512 MiB. */
export const JOB_HEAP_MIB = 224;
