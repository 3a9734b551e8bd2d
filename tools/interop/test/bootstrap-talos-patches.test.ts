// The package's comparisons with talosctl, on more generated patches than `npm test` has time for.
import { providerDirectory } from '@pentad/toolchain/providers';

process.env.TALOS_PATCH_CASES ??= '104';
for (const file of ['bootable', 'differential']) {
  await import(`${providerDirectory('bootstrap-talos')}/test/talosctl/${file}.test.ts`);
}
