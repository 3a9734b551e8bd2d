export interface LoggedRequest {
  /** Its method and path pattern: `GET /runs/:id`. */
  route: string;
  path: string;
  /** The header `Authorization`. */
  authorization?: string;
  /** Absent until it has been answered. */
  status?: number;
}

/** A route, or any test. */
export type RequestMatch = string | ((request: LoggedRequest) => boolean);

export type Fault =
  /** Refused with no effect. */
  | { status: number; body?: string; headers?: Record<string, string> }
  | { delayMs: number }
  /** Takes effect, then `loseReply` runs if it is a function, and the connection is cut. */
  | { loseReply: true | (() => Promise<unknown>) };

/** Trouble that a test has ordered. */
export class Faults {
  readonly #pending: { match: RequestMatch; fault: Fault; times: number }[] = [];

  add(match: RequestMatch, fault: Fault, times: number): () => void {
    const entry = { match, fault, times };
    this.#pending.push(entry);
    return () => (entry.times = 0);
  }

  take(request: LoggedRequest): Fault | undefined {
    const entry = this.#pending.find(
      ({ match, times }) => times > 0 && (typeof match === 'string' ? match === request.route : match(request)),
    );
    if (entry) entry.times -= 1;
    return entry?.fault;
  }
}
