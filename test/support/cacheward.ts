import { fileURLToPath } from 'node:url';
import { seriesIn } from './in-memory.ts';
import { plain } from './objects.ts';
import { output, run, scratchFile, start, until } from './processes.ts';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
export const ANY_PORTS = ['--listen=127.0.0.1:0', '--metrics-listen=127.0.0.1:0'];

export const cacheward = (args, options) => run(process.execPath, [MAIN, ...args], options);
export const cachewardJson = async (args, options) =>
  JSON.parse(await output(process.execPath, [MAIN, ...args, '-o', 'json'], options));

export function snapshotFile(objects) {
  return scratchFile('snapshot.json', { apiVersion: 'v1', kind: 'List', items: plain(objects.flat(3)) });
}

/** Starts `cacheward serve`, on free ports unless `args` names some. */
export async function startCacheward(args, { waitForSync = true, ...options } = {}) {
  const child = start(process.execPath, [MAIN, 'serve', ...ANY_PORTS, ...args], options);
  const logs = () =>
    child.stderr
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  const { extender, metrics, webhook } = await until(() => logs().find(({ msg }) => msg === 'listening'), {
    child,
  });
  if (waitForSync) await until(async () => (await fetch(`${metrics}/readyz`)).ok, { child });
  const page = async () => (await fetch(`${metrics}/metrics`)).text();
  return Object.assign(child, {
    extender,
    metrics,
    webhook,
    logs,
    page,
    series: async () => seriesIn(await page()),
    async call(verb, pod, names) {
      const body = JSON.stringify({ Pod: pod, Nodes: null, NodeNames: names });
      return (await fetch(`${extender}/${verb}`, { method: 'POST', body })).json();
    },
    async scores(pod, names) {
      return Object.fromEntries(
        (await child.call('prioritize', pod, names)).map(({ Host, Score }) => [Host, Score]),
      );
    },
  });
}
