import { cloneJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { isMain, warnAs, type ConfigDocument, type Report } from '../documents.ts';
import { FieldError, shorten, TalosError, within, type Path } from '../error.ts';
import { LIMITS } from '../limits.ts';
import { decodeObject } from '../schema/decode.ts';
import { sizeChecker, toNode } from '../yaml/read.ts';
import { applyOperation, parsePointer, type Operation } from './operations.ts';

export interface JsonPatch {
  label: string;
  operations: readonly unknown[];
  labelOf: (index: number) => string;
}

const operationSchema = z.object({
  op: z.string(),
  path: z.string(),
  from: z.string().optional(),
  value: z.unknown().optional(),
});

/** Patches the main document and keeps the others. */
export function applyJsonPatch(config: readonly ConfigDocument[], patch: JsonPatch, report: Report): ConfigDocument[] {
  if (patch.operations.length === 0) return [...config];
  if (patch.operations.length > LIMITS.operations) {
    throw new TalosError(`${patch.label}: has more than ${LIMITS.operations} operations`);
  }
  const main = config.find(isMain);
  if (!main) throw new TalosError(`${patch.label}: a JSON patch needs a main document, and the config has none`);
  const body = cloneJson(main.body);
  const countSize = sizeChecker();
  const operations = patch.operations.map((input, index) => {
    const { data: operation } = operationSchema.safeParse(input);
    if (!operation) throw new TalosError(`${patch.labelOf(index)}: an operation needs op and path, both text`);
    within(`${patch.labelOf(index)}: ${shorten(operation.path) || '""'}`, () => {
      countSize(toNode(operation.value));
      const written = applyOperation(body, operation);
      // Repeated copies could double the document each time.
      if (operation.op === 'copy' || operation.op === 'move') countSize(toNode(written));
    });
    return operation;
  });
  const blame = (path: Path): string => {
    const index = operations.findLastIndex((operation) => wrote(operation, path));
    return index < 0 ? patch.label : patch.labelOf(index);
  };
  const patched = { ...main, body, untyped: true as const };
  check(patched, blame, report);
  return config.map((document) => (document === main ? patched : document));
}

/** The decoded form is not kept: it lacks the empty parents that a later JSON patch may rely on. */
function check({ body, type }: ConfigDocument, blame: (path: Path) => string, report: Report): void {
  const node = within(blame([]), () => toNode(body));
  if (node.kind !== 'mapping') return;
  let warnings = 0;
  const warn = (path: Path, problem: string): void => {
    if (warnings++ <= LIMITS.warnings) warnAs(blame(path), report)(path, problem);
  };
  try {
    decodeObject(node, type, { path: [], warn });
  } catch (error) {
    throw error instanceof FieldError ? new TalosError(`${blame(error.path)}: ${error.message}`) : error;
  }
}

function wrote({ op, path: pointer }: Operation, path: Path): boolean {
  const matches = (step: string, depth: number): boolean =>
    step === String(path[depth]) || (typeof path[depth] === 'number' && step.startsWith('-'));
  return op !== 'test' && op !== 'remove' && parsePointer(pointer).every(matches);
}
