import { cloneJson, isJsonObject, isList, setValueAt, valueAt } from '@pentad/shared-runtime/data';
import { isMain, type ConfigDocument, type Report } from './documents.ts';

/** Makes what we generate give way, where it and a user's patch together would keep a node from coming up. */
export function correctDefaults(patched: readonly ConfigDocument[], report: Report): ConfigDocument[] {
  const config = patched.map((document) => ({ ...document, body: cloneJson(document.body) }));
  const bodies = config.map(({ body }) => body);
  const main = config.find(isMain)?.body ?? {};
  const plugins = valueAt(main, ['cluster', 'apiServer', 'admissionControl']);
  for (const plugin of [...bodies, ...(isList(plugins) ? plugins : [])]) dropRepeatedExemptions(plugin);

  const stable = ['machine', 'features', 'stableHostname'];
  if (valueAt(main, stable) && bodies.some(({ kind }) => kind === 'HostnameConfig'))
    setValueAt(main, stable, undefined);

  const install = valueAt(main, ['machine', 'install']);
  if (isJsonObject(install) && install.grubUseUKICmdline && install.extraKernelArgs) {
    install.grubUseUKICmdline = false;
    report('machine.install.extraKernelArgs', 'grubUseUKICmdline is turned off, as Talos refuses the two together');
  }
  return config;
}

/** A patch's list is appended to ours, and the API server does not start when it names a namespace twice. */
function dropRepeatedExemptions(plugin: unknown): void {
  const exemptions = valueAt(plugin, ['configuration', 'exemptions']);
  if (valueAt(plugin, ['name']) !== 'PodSecurity' || !isJsonObject(exemptions)) return;
  for (const [key, names] of Object.entries(exemptions)) if (isList(names)) exemptions[key] = [...new Set(names)];
}
