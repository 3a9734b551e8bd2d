import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { importCycles } from '../cycles.ts';
import { ROOT } from '../workspace.js';

const files = globSync('{packages,tools}/**/*.{ts,js}', { cwd: ROOT, exclude: ['**/node_modules', '**/dist'] });
const cycles = importCycles(new Map(files.map((file) => [file, readFileSync(path.join(ROOT, file), 'utf8')])));
for (const cycle of cycles) console.error(`These files import each other in a circle:\n  ${cycle.join('\n  ')}`);
process.exitCode = cycles.length > 0 ? 1 : 0;
