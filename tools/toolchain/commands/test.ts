import { reportUserErrors } from '../command.ts';
import { runJest, runJestWithRetry, splitProviders } from '../jest.ts';
import { SLOW_TESTS } from '../slow-tests.ts';

await reportUserErrors(async () => {
  const { providers, rest } = splitProviders(process.argv.slice(2));
  const args = rest.filter((arg) => arg !== '--slow' && arg !== '--retry');
  const env = providers.length > 0 ? { ...process.env, PENTAD_PROVIDERS: providers.join() } : process.env;
  const run = rest.includes('--retry') ? runJestWithRetry : runJest;
  process.exitCode = await run([...selection(providers, rest), ...args], env);
});

function selection(providers: readonly string[], args: readonly string[]): string[] {
  // A provider's tests are its own and its part of the accident suite.
  if (providers.length > 0) return [...providers.map((name) => `packages/${name}/`), 'tools/accidents/'];
  // Each of these keeps both cores busy by itself.
  if (args.includes('--slow')) return ['--maxWorkers=100%', ...SLOW_TESTS];
  if (args.some((arg) => !arg.startsWith('-'))) return [];
  console.log(`Leaving ${SLOW_TESTS.length} slow files to \`npm run test:slow\`.`);
  return ['/tools/interop/', '/node_modules/', ...SLOW_TESTS].map((file) => `--testPathIgnorePatterns=${file}`);
}
