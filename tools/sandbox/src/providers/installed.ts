/** What it takes to launch an installed provider. Plain JSON. */
export interface InstalledProvider {
  name: string;
  /** Its own namespace, which holds its Lease. */
  namespace: string;
  /** Its ServiceAccount, as the audit log spells it. */
  user: string;
  token: string;
  /** A copy of its `dist/`, which a build elsewhere cannot change under a running test. */
  dist: string;
  /** Where the API server expects its webhooks, if it has any. */
  webhookPort?: number;
  args: string[];
  env: Record<string, string>;
}

/** How a bundle reaches the services that were started for it. Add what the demo and the tests need of them. */
export interface Services {
  env?: Record<string, string>;
  args?: string[];
  /** For the user's shell: written to `DIR/env` by `npm start`. */
  exports?: Record<string, string>;
}
