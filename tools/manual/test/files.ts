import { globSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '@pentad/toolchain/workspace';

export const read = (file) => readFileSync(path.join(ROOT, file), 'utf8');

/** Paths from the root of the checkout. */
export const filesLike = (...patterns) =>
  globSync(patterns, { cwd: ROOT, exclude: ['**/node_modules', '**/dist', '**/*.test.ts'] }).sort();

export const PAGES = filesLike(
  '*.md',
  'docs/*.md',
  '{charts,packages,tools}/*/*.md',
  '{packages,tools}/*/{docs,*}/*.md',
);
