const VARIABLE = /\$\{(\w+)(?:(?::=|:-|=)([^}]*))?\}/g;

export function hasVariable(text: string): boolean {
  return text.search(VARIABLE) >= 0;
}

/** A copy in which every string has gone through `change`. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, item: unknown) => (typeof item === 'string' ? change(item) : item)) as T;
}

/** Replaces each clusterctl variable with its default. Every variable must have one, and to clusterctl an empty one is none. */
export function withDefaults<T>(value: T): T {
  return mapStrings(value, (text) =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      if (!fallback) throw new Error(`the variable ${name} needs a default: write \${${name}:=value}`);
      return fallback;
    }),
  );
}

/** clusterctl substitutes in the whole file, descriptions too, and reads `$$` as one dollar. */
export function escapeVariables(text: string): string {
  return text.replace(/\$(?=[${])/g, () => '$$');
}
