// Modules that do more during a plan than read their own configuration.
import { mkdirSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, jest, test } from '@jest/globals';
import { run } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { secretBytes } from '@pentad/shared-runtime';
import { findProgram } from '@pentad/toolchain/command';
import { condition, fileModule, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, { local: true });
const manual = { approvePlan: '' };

const uploading = (name, source) => `variable "folder" {}
resource "local_file" "upload" {
  source   = ${source}
  filename = "\${var.folder}/${name}"
}\n`;
const building = (command) => `data "external" "build" {
  program = ["sh", "-c", ${JSON.stringify(`${command}; printf '{"sum": "%s"}' "$(cksum < /tmp/build/out)"`)}]
}
output "sum" { value = data.external.build.result.sum }\n`;

const MODULES = {
  lambda: {
    'app/fn/index.js': 'exports.handler = 1',
    'app/main.tf': `${uploading('lambda', 'data.archive_file.fn.output_path')}
      data "archive_file" "fn" {
        type        = "zip"
        source_dir  = "\${path.module}/fn"
        output_path = "\${path.module}/fn.zip"
      }`,
  },
  // No second plan would make the same file.
  built: {
    'app/main.tf':
      uploading('built', '"/tmp/build/link"') +
      building('mkdir -p /tmp/build; head -c 64 /dev/urandom | od > /tmp/build/out; ln -sf out /tmp/build/link'),
  },
  large: {
    'app/main.tf':
      uploading('large', '"/tmp/build/out"') +
      building('mkdir -p /tmp/build; head -c 9000000 /dev/zero > /tmp/build/out'),
  },
  outside: {
    'common/size': '2',
    'app/main.tf': `${uploading('outside', '"../common/size"')}output "a" { value = file("../common/size") }`,
  },
};

test.concurrent(
  'an approved apply has the files of its plan, in another Pod and under another controller',
  async () => {
    const world = await World.create(sandbox);
    const names = Object.keys(MODULES);
    const planned = await Promise.all(names.map((name) => world.run(name, MODULES[name], { ...manual, path: 'app' })));
    await world.controller.kill();
    await world.launch();
    const ids = planned.map((object) => object.status.plan?.pending ?? condition(object).message);
    const applied = await Promise.all(names.map((name, index) => world.edit(name, { approvePlan: ids[index] })));
    expect(applied.map((object) => object.status.plan.lastApplied ?? condition(object).message)).toEqual(ids);

    const { stdout } = await run('cksum', [], { input: world.read('built') });
    expect({
      lambda: world.read('lambda').slice(0, 2),
      built: stdout.trim(),
      large: world.read('large').length,
      outside: world.read('outside'),
    }).toEqual({ lambda: 'PK', built: (await world.state('built')).outputs.sum.value, large: 9_000_000, outside: '2' });
  },
);

test.concurrent('a provider that is released while a plan waits does not spend its approval', async () => {
  const installed = path.resolve(
    realpathSync(findProgram('tofu', process.env)),
    '../../plugins/registry.terraform.io/hashicorp/local',
  );
  const [version] = readdirSync(installed);
  const [platform] = readdirSync(path.join(installed, version));
  const [program] = readdirSync(path.join(installed, version, platform));
  const release = (name) => {
    const folder = path.join(world.world, 'mirror/registry.opentofu.org/hashicorp/local', name, platform);
    mkdirSync(folder, { recursive: true });
    symlinkSync(path.join(installed, version, platform, program), path.join(folder, program));
  };
  release('1.0.0');
  await world.putSecret('mirror', {
    'a.tfrc': `provider_installation {\n filesystem_mirror { path = "${world.world}/mirror" }\n}`,
  });
  const { status } = await world.run('released', fileModule('released'), {
    ...manual,
    cliConfigSecretRef: { name: 'mirror' },
  });
  release('1.0.1');
  const applied = await world.edit('released', { approvePlan: status.plan.pending });
  expect(condition(applied).message).toMatch(/^Applied successfully/);
});

test.concurrent("a provider's debug log goes into a Secret, and nowhere else", async () => {
  const world = await World.create(sandbox);
  const runnerPodTemplate = { spec: { env: [{ name: 'TF_LOG', value: 'debug' }] } };
  await world.run('debug', fileModule('debug'), { ...manual, runnerPodTemplate });
  const log = gunzipSync(secretBytes(await world.secret('tflog-default-debug'), 'tflog')).toString();
  expect(log).toMatch(/\[DEBUG\] provider/);
  expect(world.controller.output + world.workersOf('debug')[0].output).not.toContain('[DEBUG]');
});
