/** A process of its own that changes the cluster and scrapes Cacheward, so that neither delays the caller. */
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { objectPath } from '../test/support/kube.ts';
import { cachedOn, dataset, node, pod, runtime, worker } from '../test/support/objects.ts';
import { randomBelow } from './cluster.ts';
import { MAX_SECONDS, readSettings, scrapeEachSecond } from './load.ts';

const MAX_IN_FLIGHT = 64;

const { kube, metrics, perSecond, caches, names } = readSettings();
const patchStatus = (object, status) => kube.request('PATCH', `${objectPath(object)}/status`, { status });
const cacheStates = (step) => ({ cacheStates: { cached: `${step % 10_000}.00MiB` } });

/** Each changes what the index keeps. Workers flap only in the upper half of the datasets, whose answers nobody checks. */
const UPDATES = [
  (step) =>
    kube.request('PATCH', objectPath(node(names[randomBelow(names.length)])), {
      metadata: { labels: { step: String(step) } },
    }),
  (step) => patchStatus(dataset(`set-${randomBelow(caches.length)}`), cacheStates(step)),
  (step) => patchStatus(runtime('AlluxioRuntime', `set-${randomBelow(caches.length)}`), cacheStates(step)),
  (step) => {
    const at = caches.length / 2 + randomBelow(caches.length / 2);
    const conditions = [{ type: 'Ready', status: randomBelow(2) ? 'True' : 'False', message: String(step) }];
    return patchStatus(worker(`set-${at}`, caches[at][0]), { conditions });
  },
];

/** A node, a dataset, a worker and a reader, with names that never return. */
async function comeAndGo(step) {
  const name = `brief-${step}`;
  const objects = [node(name), cachedOn(name, [name]), runtime('AlluxioRuntime', name)];
  await kube.create(objects);
  const reader = await kube.create(pod(name, { claims: [name], spec: { nodeName: name } }));
  await sleep(500);
  await kube.remove(reader, objects);
}

const startedAt = performance.now();
const elapsedSeconds = () => (performance.now() - startedAt) / 1000;
let [started, done] = [0, 0];
process.on('exit', () => process.stdout.write(`${done / elapsedSeconds()}\n`));
const scraper = scrapeEachSecond(metrics);
while (elapsedSeconds() < MAX_SECONDS) {
  assert.ok(scraper.isRunning(), 'a scrape failed');
  while (started < elapsedSeconds() * perSecond && started - done < MAX_IN_FLIGHT) {
    const change = started % 25 === 0 ? comeAndGo : UPDATES[started % UPDATES.length];
    void change(started++).then(() => done++);
  }
  await sleep(2);
}
