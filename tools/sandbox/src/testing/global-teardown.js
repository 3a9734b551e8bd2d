export default async function stopHost() {
  await globalThis.stopSandboxHost();
}
