export function findConda(env: NodeJS.ProcessEnv): string | undefined;

/** Installs the packages that this platform has into `prefix`, and returns the names of the others. */
export function createEnvironment(
  conda: string,
  options: { prefix: string; packages: { name: string; spec: string }[]; env: NodeJS.ProcessEnv },
): Promise<string[]>;
