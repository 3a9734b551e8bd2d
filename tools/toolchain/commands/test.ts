import { reportUserErrors } from '../command.ts';
import { runJest, splitProviders } from '../jest.ts';

await reportUserErrors(async () => {
  const { providers, rest } = splitProviders(process.argv.slice(2));
  // A provider's tests are its own and its part of the accident suite.
  const paths = providers.length > 0 ? [...providers.map((name) => `packages/${name}/`), 'tools/accidents/'] : [];
  const env = providers.length > 0 ? { ...process.env, PENTAD_PROVIDERS: providers.join() } : process.env;
  process.exitCode = await runJest([...paths, ...rest], env);
});
