import assert from 'node:assert';
import { statSync } from 'node:fs';
import { dump } from 'js-yaml';
import { MAIN, snapshotFile } from '../../test/support/cacheward.ts';
import { plain, pod } from '../../test/support/objects.ts';
import { output, scratchFile } from '../../test/support/processes.ts';
import { realisticNode } from '../../test/support/realistic.ts';
import { makeCluster } from '../cluster.ts';
import { figure, median, printTable, progress, timed, times } from '../measure.ts';

async function timeCommand(args, expected) {
  const durations = [];
  for (let run = 0; run < 3; run++) {
    const [milliseconds, printed] = await timed(() => output(process.execPath, args));
    assert.ok(printed.includes(expected), `${args} did not print ${expected}`);
    durations.push(milliseconds);
  }
  return median(durations);
}

export async function commands() {
  const cluster = makeCluster({ nodes: 5000, datasets: 2000, otherClaims: 50_000, makeNode: realisticNode });
  const json = snapshotFile(cluster.objects);
  const yaml = scratchFile(
    'cluster.yaml',
    dump({ apiVersion: 'v1', kind: 'List', items: plain(cluster.objects) }, { lineWidth: -1 }),
  );
  const reader = scratchFile('pod.json', pod('reader', { claims: ['set-0'] }));
  const size = (file) => `${Math.round(statSync(file).size / 1e6)} MB`;
  const startNode = await timeCommand(['-p', '1'], '1');
  const parseJson = await timeCommand(
    ['-p', `JSON.parse(fs.readFileSync(${JSON.stringify(json)}, 'utf8')).kind`],
    'List',
  );
  const example = '--snapshot=examples/cluster.yaml';
  const small = [
    ['`--help`', ['--help'], 'Usage'],
    ['`scheduler-config`', ['scheduler-config', '--url=http://127.0.0.1:10280'], 'shortlist'],
    ['`status`, the example', ['status', example], 'ml/photos'],
    ['`explain`, the example', ['explain', 'examples/pod.yaml', example], 'ready worker'],
  ].map((each) => [...each, startNode, 'starting Node']);
  const big = [
    [`\`status\`, ${size(json)} of JSON`, ['status', `--snapshot=${json}`], 'ml/set-1999'],
    [`\`explain\`, ${size(json)} of JSON`, ['explain', reader, `--snapshot=${json}`], cluster.caches[0][0]],
    [`\`status\`, the same as ${size(yaml)} of YAML`, ['status', `--snapshot=${yaml}`], 'ml/set-1999'],
  ].map((each) => [...each, parseJson, '`JSON.parse`']);
  const rows = [];
  for (const [name, args, expected, floor, floorName] of [...small, ...big]) {
    progress(`commands: ${name}`);
    const milliseconds = await timeCommand([MAIN, ...args], expected);
    rows.push([name, figure(milliseconds), `${times(milliseconds / floor)} ${floorName}`]);
  }
  printTable('Commands', ['Command', 'ms', 'Against'], rows);
}
