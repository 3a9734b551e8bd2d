import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { run, scratchDirectory, servingCertificate } from '@pentad/sandbox';
import { TfcSimulator } from '../src/index.ts';

test("OpenTofu's own cloud backend runs init, apply, output and destroy against it", async () => {
  await using simulator = await TfcSimulator.start({ tls: await servingCertificate(), delays: { uploadMs: 0 } });
  await using scratch = scratchDirectory();
  await using home = scratchDirectory();
  const { host } = new URL(simulator.address);
  const config = path.join(home.path, 'tofurc');
  writeFileSync(config, `credentials "${host}" {\n  token = "${simulator.token}"\n}\n`);
  writeFileSync(
    path.join(scratch.path, 'main.tf'),
    `terraform {
      cloud {
        hostname     = "${host}"
        organization = "${simulator.organization}"
        workspaces { name = "made-by-init" }
      }
    }
    resource "terraform_data" "thing" { input = "built" }
    output "plain" { value = [terraform_data.thing.output] }
    output "hidden" {
      value     = "secret"
      sensitive = true
    }`,
  );
  const tofu = async (...args) => {
    const env = { HOME: home.path, TF_CLI_CONFIG_FILE: config, SSL_CERT_FILE: simulator.caFile, TF_INPUT: '0' };
    const result = await run('tofu', [...args, '-no-color'], { cwd: scratch.path, env });
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  };

  await tofu('init');
  const [workspace] = simulator.workspaces;
  expect(workspace.name).toBe('made-by-init');
  expect(await tofu('apply', '-auto-approve')).toContain('Apply complete! Resources: 1 added');
  expect(JSON.parse(await tofu('output', '-json'))).toMatchObject({
    plain: { value: ['built'] },
    hidden: { value: 'secret', sensitive: true },
  });
  expect(await tofu('destroy', '-auto-approve')).toContain('1 destroyed');
  expect(workspace.runs.map(({ status }) => status)).toEqual(['applied', 'applied']);
  expect(workspace.states.at(-1).resourceCount).toBe(0);
}, 120_000);
