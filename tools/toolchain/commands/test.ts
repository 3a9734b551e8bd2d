import { reportUserErrors } from '../command.ts';
import { runJest, splitProviders } from '../jest.ts';

await reportUserErrors(async () => {
  const { providers, rest } = splitProviders(process.argv.slice(2));
  process.exitCode = await runJest([...providers.map((name) => `packages/${name}/`), ...rest]);
});
