import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { ADMIN_TOKEN, kubeconfigFile } from './control-plane.ts';

async function answer(reply, response, relay) {
  response.writeHead(reply.statusCode, reply.headers).flushHeaders();
  for await (const chunk of reply) if (!response.silenced) await relay(chunk);
  if (!response.silenced) response.end();
}

/**
 * Stands between Cacheward and the API server. A fault is a function of one exchange, which returns true if
 * it has dealt with it.
 */
export async function startFaultProxy(plane) {
  const certificate = readFileSync(plane.caFile);
  const agent = new https.Agent({ keepAlive: true, ca: certificate });
  const open = new Set();
  let fault;

  function forward(request, response, relay) {
    const { method, headers } = request;
    const upstream = https.request(plane.server + request.url, { method, headers, agent }, (reply) =>
      answer(reply, response, relay).catch(() => response.destroy()),
    );
    request.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => response.writableFinished || upstream.destroy());
    return true;
  }

  const server = https.createServer(
    { cert: certificate, key: readFileSync(plane.keyFile) },
    async (request, response) => {
      proxy.requests.push({ url: request.url, atMs: Date.now() });
      open.add(response.on('close', () => open.delete(response)));
      const exchange = {
        url: request.url,
        isWatch: request.url.includes('watch=true'),
        request,
        response,
        forward: (relay = (chunk) => response.write(chunk)) => forward(request, response, relay),
        refuse: (status, headers) => response.writeHead(status, headers).end('{"message":"injected"}'),
      };
      if (!(await fault?.(exchange))) exchange.forward();
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority': plane.caFile,
  };

  const proxy = {
    requests: [],
    kubeconfigFor: (user = { token: ADMIN_TOKEN }) => kubeconfigFile(cluster, user),
    /** Open watches are cut, so that they meet the fault at once. */
    inject(next) {
      fault = next;
      for (const response of open) response.destroy();
    },
    /** Open watches stay open, and never carry another byte. */
    silence() {
      for (const response of open) response.silenced = true;
    },
    heal() {
      fault = undefined;
    },
    close() {
      server.close().closeAllConnections();
    },
  };
  return proxy;
}
