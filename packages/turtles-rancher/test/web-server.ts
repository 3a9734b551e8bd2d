import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pushArtifact } from '@pentad/release';
import { listen, LOOPBACK, servingCertificate } from '@pentad/sandbox';

const PUBLIC_HOSTS = ['github.com', 'api.github.com', 'gitlab.example.com'];

/** A route that answers only with this login. */
export const needing = (authorization, body) => (response, request) => {
  if (request.headers.authorization !== authorization) response.writeHead(401).end();
  else response.end(body);
};

/**
 * A web server on loopback. As a proxy it answers every tunnel itself and dials nobody, so a controller that is given
 * its `env` finds "GitHub" here. `routes` maps a whole URL to a body, or to a function of the response and request.
 */
export async function startWebServer(sandbox) {
  const routes = new Map();
  const requests = [];
  const serve = async (request, response) => {
    const url = `${request.socket.encrypted ? 'https' : 'http'}://${request.headers.host}${request.url}`;
    const seen = { url, method: request.method, headers: request.headers, body: await text(request) };
    requests.push(seen);
    const route = routes.get(url) ?? routes.get(url.split('?')[0]);
    if (typeof route === 'function') await route(response, seen);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  };
  const tls = await servingCertificate(PUBLIC_HOSTS);
  const secure = createTlsServer({ cert: tls.cert, key: tls.key }, serve);
  const tunnels = new Set();
  const server = createServer(serve).on('connect', (_, socket) => {
    tunnels.add(socket.on('error', () => undefined));
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  const url = `http://${LOOPBACK}:${await listen(server)}`;
  sandbox.defer(() => {
    server.close().closeAllConnections();
    for (const socket of tunnels) socket.destroy();
  });
  const caFile = path.join(sandbox.directory(), 'ca.crt');
  writeFileSync(caFile, tls.ca);
  return {
    url,
    routes,
    env: { HTTPS_PROXY: url, SSL_CERT_FILE: caFile },
    requestsFor: (part) => requests.filter((request) => request.url.includes(part)),
    serve(base, files) {
      for (const [name, body] of Object.entries(files)) routes.set(`${base}/${name}`, body);
    },
    /** Pushes v1.0.0 to the real registry, and serves that behind a login, which crane's does not have. */
    async serveArtifact(registry, name, files, { challenge, authorization } = {}) {
      await pushArtifact(files, `${registry}/${name}:v1.0.0`);
      const blobs = Object.values(files).map((file) => `blobs/sha256:${hash('sha256', file)}`);
      for (const part of ['manifests/v1.0.0', ...blobs]) {
        routes.set(`${url}/v2/${name}/${part}`, async (response, { headers }) => {
          if (headers.authorization !== authorization) response.writeHead(401, { 'www-authenticate': challenge }).end();
          else response.end(await (await fetch(`http://${registry}/v2/${name}/${part}`)).text());
        });
      }
    },
  };
}
