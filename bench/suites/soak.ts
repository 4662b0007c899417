import assert from 'node:assert';
import { startCacheward } from '../../test/support/cacheward.ts';
import { ordersOf, podCalls, readersOf } from '../calls.ts';
import { makeCluster } from '../cluster.ts';
import { liveCluster, startLoad } from '../live.ts';
import { median, memoryOf, printTable, progress, timeCalls } from '../measure.ts';

const MINUTES = 20;
const QUARTER = MINUTES / 4;

export async function soak() {
  const cluster = makeCluster({ nodes: 5000, datasets: 400 });
  const plane = await liveCluster(cluster);
  const server = await startCacheward([`--kubeconfig=${plane.kubeconfig}`]);
  const steps = podCalls(
    'shortlist',
    ordersOf(cluster.names),
    readersOf(cluster, { among: cluster.caches.length / 2 }),
  );
  const churn = startLoad('churn', plane, {
    caches: cluster.caches,
    names: cluster.names,
    perSecond: 100,
    metrics: server.metrics,
  });
  const samples = [];
  let calls = 0;
  for (const startedAt = Date.now(); Date.now() - startedAt < MINUTES * 60_000; ) {
    calls += (await timeCalls(server.extender, steps, 2000)).length * steps.length;
    const series = await server.series();
    const minute = Math.floor((Date.now() - startedAt) / 60_000);
    const sample = {
      minute,
      ...memoryOf(server),
      heap: series.nodejs_heap_size_used_bytes / 2 ** 20,
      series: Object.keys(series).length,
    };
    if (minute !== samples.at(-1)?.minute)
      progress(`soak: minute ${minute}, ${sample.resident} MiB, ${sample.series} series`);
    samples.push(sample);
  }
  assert.equal(await churn.stop(), 0, churn.stderr);
  const rate = Math.round(Number(churn.lines()[0]));
  const rows = [0, 1, 2, 3].map((quarter) => {
    const of = (field) =>
      samples.filter(({ minute }) => Math.floor(minute / QUARTER) === quarter).map((sample) => sample[field]);
    return [
      `${quarter * QUARTER}–${(quarter + 1) * QUARTER}`,
      median(of('resident')),
      Math.round(Math.min(...of('heap'))),
      median(of('series')),
    ];
  });
  const title = `Soak: ${calls.toLocaleString('en')} calls, all right, at ${rate} changes a second`;
  printTable(title, ['Minutes', 'Resident MiB, median', 'Heap MiB, least', 'Series, median'], rows);
  assert.ok(rows[3][1] < rows[1][1] * 1.1 && rows[3][3] < rows[1][3] * 1.02, 'memory or series grew');
}
