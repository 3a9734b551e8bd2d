// Plain JavaScript, so that an install from git can build on Node 20.
import { existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import { writeAtomically } from './workspace.js';

const BANNER = [
  '#!/usr/bin/env node',
  "import { createRequire as __createRequire } from 'node:module';",
  // Bundled CommonJS dependencies still `require` Node's own modules.
  'const require = __createRequire(import.meta.url);',
].join('\n');
/** A controller is idle most of its life, so memory matters more than the speed of hot loops. */
const V8_FLAGS = [
  '--optimize-for-size',
  // The last of V8's compilers takes about as much CPU as it saves here, and 5 MiB.
  '--no-turbofan',
  // Compiling undici's HTTP parser a second time takes 17 MiB.
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
];
/** A change of flags voids all compiled code, so whoever sets NODE_COMPILE_CACHE for a quick start keeps V8's own. */
const FOR_SIZE = `if (!process.env.NODE_COMPILE_CACHE) require('node:v8').setFlagsFromString('${V8_FLAGS.join(' ')}');`;

/** Importing one of Node's modules loads all that it could export, such as `http.WebSocket`. Requiring it does not. */
const requireBuiltins = {
  name: 'require-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[a-z]/ }, ({ path, kind }) =>
      isBuiltin(path) && kind !== 'require-call' ? { path, namespace: 'builtin' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({ contents: `module.exports = require('${path}');` }));
  },
};

export async function bundle(entry, outfile) {
  const record = `${outfile}.inputs`;
  if (await isCurrent({ entry, outfile }, record)) return outfile;
  const startedAt = Date.now();
  const { outputFiles, metafile } = await build({
    metafile: true,
    entryPoints: [entry],
    outfile,
    write: false,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node24',
    banner: { js: path.basename(outfile) === 'main.mjs' ? `${BANNER}\n${FOR_SIZE}` : BANNER },
    // Names stay and lines are short, so a stack trace reads without a source map, which would cost memory.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: 'silent',
    plugins: [requireBuiltins],
  });
  await writeAtomically(outfile, asAscii(outputFiles[0].text), 0o755);
  const inputs = [import.meta.filename, ...Object.keys(metafile.inputs).map((file) => path.resolve(file))];
  await writeAtomically(record, JSON.stringify({ entry, outfile, startedAt, inputs: inputs.filter(existsSync) }));
  return outfile;
}

/** Every sandbox asks for its providers' bundles, and a build takes seconds. */
async function isCurrent({ entry, outfile }, record) {
  if (!existsSync(outfile) || !existsSync(record)) return false;
  const last = JSON.parse(await readFile(record, 'utf8'));
  const isOlder = (file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs < last.startedAt;
  return last.entry === entry && last.outfile === outfile && last.inputs.every(isOlder);
}

/** V8 keeps the source in memory, at two bytes a character if any needs them. esbuild leaves regular expressions as typed. */
function asAscii(source) {
  return source.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export async function buildPackage(directory) {
  const file = path.join(directory, 'package.json');
  const manifest = existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : {};
  const entries = Object.entries({ main: 'src/main.ts', ...manifest.pentad?.entries });
  return Promise.all(
    entries.map(([name, source]) => bundle(path.join(directory, source), path.join(directory, 'dist', `${name}.mjs`))),
  );
}
