import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect } from '@jest/globals';
import { BRIEF_CLI, listen } from '@pentad/sandbox';
import {
  ConfigMap,
  decodeSecretData,
  encodeSecretData,
  Event,
  findCondition,
  Lease,
  Namespace,
  Pod,
  Secret,
  secretBytes,
} from '@pentad/shared-runtime';
import { startStandIns } from '../sandbox/setup.ts';
import { REQUESTED_AT } from '../src/api/names.ts';
import { Terraform } from '../src/api/resources.ts';

export const PROVIDER = 'infra-terraform';

/** One resource that needs no provider. */
export const ECHO = `
variable "word" { default = "hello" }
resource "terraform_data" "word" { input = var.word }
output "word" { value = terraform_data.word.output }
`;

/** A file in the world's folder, which can drift. */
export const fileModule = (name) => `
variable "folder" {}
variable "word" { default = "hello" }
resource "local_file" "file" {
  filename = "\${var.folder}/${name}"
  content  = var.word
}
output "word" { value = local_file.file.content }
`;

/** Makes `first`, appends a line to `<name>.started`, and makes `second` once the file `<name>.go` exists. */
const slowModule = (name) => `
variable "folder" {}
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" {
    command = "echo started >> \${var.folder}/${name}.started; until [ -e \${var.folder}/${name}.go ]; do sleep 0.3; done"
  }
}
output "done" { value = "yes" }
`;

export const condition = (object, type = 'Ready') => findCondition(object.status?.conditions, type);

/** One namespace with a controller, a kubelet and a source-controller. */
export class World {
  #watched = new Map();

  /** With `local`, the controller runs the CLI itself, which spares starting a Pod for each pass. */
  static async create(
    sandbox,
    { launch = true, local = false, isolate = true, servesLogs, namespace: name, core = false, ...options } = {},
  ) {
    if (name) await sandbox.client.apply(Namespace, { metadata: { name } });
    const namespace = name ?? (await sandbox.namespace({ core }));
    const services = await startStandIns(
      { sandbox, namespace, defer: (stop) => sandbox.defer(stop) },
      { isolate, servesLogs },
    );
    const world = Object.assign(new World(), { sandbox, namespace, services, client: sandbox.client }, services);
    world.options = { ...options, env: { ...(local && { INSECURE_LOCAL_RUNNER: '1', ...BRIEF_CLI }), ...options.env } };
    world.options.args = ['--concurrent=8', ...(options.args ?? [])];
    world.#follow();
    if (launch) await world.launch();
    return world;
  }

  /** Polling the API server would cost it more than the controllers do. */
  #follow() {
    const stop = new AbortController();
    this.sandbox.defer(() => stop.abort());
    const options = { namespace: this.namespace, timeoutSeconds: 3600, signal: stop.signal };
    const follow = async () => {
      // The API server refuses a watch from version 0 when its etcd reports no progress.
      const [{ resourceVersion }] = await Array.fromAsync(this.client.pages(Terraform, { namespace: this.namespace }));
      for await (const event of this.client.watch(Terraform, { ...options, resourceVersion })) {
        if (event?.object) this.#watched.set(event.object.metadata.name, event.object);
      }
    };
    follow()
      .catch(() => undefined)
      .finally(() => this.#watched.clear());
  }

  /** The object, once `check` holds for it. */
  until(name, check) {
    return this.eventually(async () => {
      const watched = this.#watched.get(name);
      const object = watched && !check(watched) ? watched : await this.get(name);
      if (check(object)) return object;
      throw new Error(`${name} has the status ${JSON.stringify(object.status)}`);
    });
  }

  async launch(options = {}) {
    const { namespace, services } = this;
    return (this.controller = await this.sandbox.launch(PROVIDER, {
      namespace,
      services,
      ...this.options,
      ...options,
    }));
  }

  ref(name, subresource) {
    return { namespace: this.namespace, name, subresource };
  }

  eventually(check) {
    return this.sandbox.eventually(check, { timeoutMs: 120_000 });
  }

  /** A string is the text of `main.tf`. */
  publish(name, files, offer = {}) {
    const ref = { ...this.ref(name), kind: offer.kind };
    return this.sources.publish(ref, { files: typeof files === 'string' ? { 'main.tf': files } : files, ...offer });
  }

  /** An object whose source has its name. */
  create(name, spec = {}, metadata = {}) {
    return this.client.create(Terraform, {
      metadata: { namespace: this.namespace, name, ...metadata },
      spec: {
        interval: '1h',
        retryInterval: '1h',
        approvePlan: 'auto',
        engine: 'tofu',
        sourceRef: { kind: 'GitRepository', name },
        ...spec,
      },
    });
  }

  /** Publishes a module, creates its object, and returns that once its first pass has ended. */
  async run(name, files, spec) {
    await this.publish(name, files);
    await this.create(name, spec);
    return this.settled(name);
  }

  /** The same, for a pass that must succeed. */
  async converge(name, files, spec) {
    const object = await this.run(name, files, spec);
    expect(condition(object)).toEqual(expect.objectContaining({ status: 'True', message: expect.any(String) }));
    return object;
  }

  get(name) {
    return this.client.get(Terraform, this.ref(name));
  }

  /** The object, once no pass is under way and `check` holds for it. */
  settled(name, check = () => true) {
    return this.until(name, (object) => {
      const { observedGeneration, applying } = object.status;
      const isQuiet =
        observedGeneration === object.metadata.generation && !applying && !condition(object, 'Reconciling');
      // The controller may see a new object before its source.
      const lacksSource =
        /no artifact yet|does not exist: create it/.test(condition(object, 'Ready')?.message) &&
        condition(object).reason === 'ArtifactFailed';
      return isQuiet && !lacksSource && check(object);
    });
  }

  /** The object, once `Ready` has this reason. */
  reaches(name, reason) {
    return this.until(name, (object) => condition(object)?.reason === reason);
  }

  async edit(name, spec) {
    await this.client.patch(Terraform, this.ref(name), { spec });
    return this.settled(name);
  }

  async commit(name, files, offer) {
    const revision = await this.publish(name, files, offer);
    return this.settled(name, ({ status }) => status.lastAttemptedRevision === revision);
  }

  annotate(name, annotations) {
    return this.client.patch(Terraform, this.ref(name), { metadata: { annotations } });
  }

  /** Asks for a pass, as `tfctl reconcile` does, and waits for it. */
  async reconcile(name) {
    const requestedAt = crypto.randomUUID();
    await this.annotate(name, { [REQUESTED_AT]: requestedAt });
    return this.settled(name, ({ status }) => status.lastHandledReconcileAt === requestedAt);
  }

  /** Runs the kubectl command that `Ready` advises. */
  async followAdvice(object) {
    const [, command] = /`kubectl (.*?)`/.exec(condition(object).message);
    expect(await this.sandbox.kubectl(command.replaceAll("'", '').split(' '))).toMatchObject({ code: 0 });
  }

  /** Deletes a state's Secret, and waits until the controller has let it go. */
  async loseState(name) {
    await this.client.delete(Secret, this.ref(`tfstate-default-${name}`));
    await this.gone(Secret, `tfstate-default-${name}`);
  }

  /** The files that `counted` has made for this name. */
  made(name) {
    return readdirSync(this.world).filter((file) => file.startsWith(`${name}.made.`));
  }

  /** Resources that each leave a file named for their random ID, so that one made twice leaves two. */
  counted(name, count = 1) {
    const file = `${this.world}/${name}.made.\${self.id}`;
    return `resource "terraform_data" "${name}" {
      count = ${count}
      provisioner "local-exec" { command = "touch ${file}" }
      provisioner "local-exec" {
        when    = destroy
        command = "rm ${file}"
      }
    }\n`;
  }

  async remove(name, options) {
    await this.client.delete(Terraform, this.ref(name), options);
    await this.gone(Terraform, name);
  }

  gone(kind, name) {
    return this.eventually(async () => expect(await this.client.find(kind, this.ref(name))).toBeUndefined());
  }

  putSecret(name, data, metadata = {}) {
    return this.client.apply(Secret, {
      metadata: { namespace: this.namespace, name, ...metadata },
      data: encodeSecretData(data),
    });
  }

  putConfigMap(name, data, binaryData) {
    return this.client.apply(ConfigMap, { metadata: { namespace: this.namespace, name }, data, binaryData });
  }

  secret(name) {
    return this.client.find(Secret, this.ref(name));
  }

  async data(name) {
    const secret = await this.secret(name);
    return secret && decodeSecretData(secret);
  }

  async state(name, workspace = 'default') {
    return JSON.parse(gunzipSync(secretBytes(await this.secret(`tfstate-${workspace}-${name}`), 'tfstate')));
  }

  async resources(name, workspace) {
    return (await this.state(name, workspace)).resources
      .filter(({ instances }) => instances.length > 0)
      .map((each) => each.name);
  }

  async lock(name) {
    return (await this.client.get(Lease, this.ref(`lock-tfstate-default-${name}`))).spec.holderIdentity;
  }

  /** Locks a state as the CLI does. */
  async takeLock(name, holder = 'someone@laptop') {
    const id = crypto.randomUUID();
    const info = { ID: id, Operation: 'OperationTypeApply', Who: holder, Version: '1.11.5', Created: new Date() };
    const annotations = { 'app.terraform.io/lock-info': JSON.stringify(info) };
    const metadata = {
      namespace: this.namespace,
      name: `lock-tfstate-default-${name}`,
      labels: { tfstate: 'true' },
      annotations,
    };
    await this.client.apply(Lease, { metadata, spec: { holderIdentity: id } });
    return id;
  }

  pod(name) {
    return this.client.find(Pod, this.ref(`${name}-tf-runner`));
  }

  workersOf(name) {
    return this.kubelet.workers.filter(({ pod }) => pod.metadata.name === `${name}-tf-runner`);
  }

  async events(name) {
    return (await this.client.list(Event, { namespace: this.namespace })).filter(
      (each) => each.involvedObject.name === name,
    );
  }

  event(name, reason) {
    return this.eventually(async () => (await this.events(name)).find((each) => each.reason === reason) ?? false);
  }

  read(file) {
    const location = path.join(this.world, file);
    return existsSync(location) ? readFileSync(location, 'utf8') : undefined;
  }

  write(file, contents = '') {
    writeFileSync(path.join(this.world, file), contents);
  }

  /** Starts a slow module, and returns in the middle of its apply. */
  async startApply(name, spec) {
    await this.publish(name, slowModule(name));
    await this.create(name, spec);
    await this.eventually(() => this.read(`${name}.started`) === 'started\n');
  }

  /** An HTTP server on loopback that records what it gets. `answer` returns `[status, json]`. */
  async serve(answer = () => [200, {}], tls = undefined) {
    const received = [];
    const server = (tls ? createSecureServer : createServer)({ ...tls }, async (request, response) => {
      const body = await text(request);
      received.push({ method: request.method, url: request.url, body: body && JSON.parse(body) });
      const [status, reply] = await answer(received.at(-1));
      response.writeHead(status).end(JSON.stringify(reply));
    });
    const port = await listen(server);
    this.sandbox.defer(() => server.close().closeAllConnections());
    return { port, url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, received };
  }
}
