import { snapshotFile, startCacheward } from '../../test/support/cacheward.ts';
import { startBaseline } from '../baseline.ts';
import { ordersOf, podCalls, readersOf } from '../calls.ts';
import { makeCluster } from '../cluster.ts';
import { figure, median, printTable, progress, timeCalls, times } from '../measure.ts';

const TURNS = 6;

async function compareAt(nodes, pods) {
  const cluster = makeCluster({ nodes, datasets: 200 });
  const [ours, go] = [
    await startCacheward([`--snapshot=${snapshotFile(cluster.objects)}`]),
    await startBaseline(cluster),
  ];
  const orders = ordersOf(cluster.names);
  const rivals = [
    [go, 'filter'],
    [ours, 'shortlist'],
    [ours, 'filter'],
  ].map(([server, verb]) => ({ server, verb, samples: [] }));
  for (let turn = 0; turn <= TURNS; turn++) {
    progress(`http: ${nodes} names, ${turn === 0 ? 'warm-up' : `turn ${turn} of ${TURNS}`}`);
    for (const { server, verb, samples } of rivals) {
      const durations = await timeCalls(server.extender, podCalls(verb, orders, readersOf(cluster)), pods);
      if (turn > 0) samples.push(...durations);
    }
  }
  await Promise.all([ours.stop(), go.stop()]);
  const [baseline, ...own] = rivals.map(({ samples }) => median(samples));
  return [nodes, figure(baseline), ...own.flatMap((each) => [figure(each), times(baseline / each)])];
}

export async function http() {
  const rows = [await compareAt(5000, 200), await compareAt(500, 1000), await compareAt(100, 2000)];
  printTable(
    "One pod's two calls, median ms",
    ['Names', 'Go', '`/shortlist`', 'Faster by', '`/filter`', 'Faster by'],
    rows,
  );
}
