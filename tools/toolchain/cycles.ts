import path from 'node:path';
import ts from 'typescript';

/** The circles in which these files import each other, through types too. Takes each file's text by its path. */
export function importCycles(sources: ReadonlyMap<string, string>): string[][] {
  const cycles: string[][] = [];
  const finished = new Set<string>();
  const visit = (file: string, trail: readonly string[]): void => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file]);
    if (trail.includes(file) || finished.has(file)) return;
    const imports = ts.preProcessFile(sources.get(file) ?? '').importedFiles.map(({ fileName }) => fileName);
    for (const name of new Set(imports.filter((each) => each.startsWith('.')))) {
      visit(path.join(path.dirname(file), name), [...trail, file]);
    }
    finished.add(file);
  };
  for (const file of sources.keys()) visit(file, []);
  return cycles;
}
