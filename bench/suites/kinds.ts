import { snapshotFile, startCacheward } from '../../test/support/cacheward.ts';
import { certificateFolder } from '../../test/support/certificates.ts';
import { claim, preferring, range, workerLabels, ZONE } from '../../test/support/objects.ts';
import { realisticNode } from '../../test/support/realistic.ts';
import * as volumes from '../../test/support/volume-objects.ts';
import { ordersOf, podCalls, readersOf } from '../calls.ts';
import { makeCluster, randomBelow, trainingPod } from '../cluster.ts';
import { figure, median, printTable, progress, timeCalls, times } from '../measure.ts';

const ROUNDS = 200;

/** A volume has one pod, so each is asked about once and no cached answer helps. */
function volumeObjects(names) {
  const at = (index, step = 0) => names[(index + step) % names.length];
  const each = (index) => [
    volumes.longhornVolume(`longhorn-${index}`),
    volumes.longhornReplica(`longhorn-${index}`, at(index)),
    volumes.cstorVolume(`cstor-${index}`),
    volumes.cstorTarget(`cstor-${index}`, at(index)),
    volumes.cstorReplica(`cstor-${index}`, at(index, 1)),
    volumes.storageOsVolume(`storageos-${index}`, at(index), { [at(index, 1)]: 'ready' }),
    claim(`ndm-${index}`, { className: 'disks' }),
  ];
  const devices = names.map((name) =>
    range(4, (slot) => volumes.device(`${name}-${slot}`, name, { gib: 10 << randomBelow(5) })),
  );
  const members = { ready: names.map((name) => `address-${name}`) };
  return [
    range(ROUNDS + 1, each),
    devices,
    volumes.deviceClass('disks'),
    volumes.storageOsCluster({ members }),
  ].flat(4);
}

function scenarios(cluster) {
  const { names, caches } = cluster;
  const orders = ordersOf(names);
  const reader = readersOf(cluster);
  const shortlisted = (next) => podCalls('shortlist', orders, next);
  const pods = (claimsOf, options) => () => ({ pod: trainingPod(claimsOf(), options), best: [] });
  const usersOf = (system, known = true) => {
    let index = -1;
    return () => ({
      pod: trainingPod([`${system}-${++index}`]),
      best: known ? [names[index % names.length]] : [],
    });
  };
  const wholeNodes = JSON.stringify({ items: names.map((name) => realisticNode(name)) });
  const victims = JSON.stringify(
    Object.fromEntries(names.map((name) => [name, { Pods: [{ UID: `uid-${name}` }], NumPDBViolations: 0 }])),
  );
  const single = (verb, body, check) => [{ verb, body, check }];
  const review = (object) => JSON.stringify({ request: { uid: '1', operation: 'CREATE', object } });
  return [
    ['One dataset', shortlisted(reader)],
    ['One dataset, `required`', shortlisted(readersOf(cluster, { locality: 'required' }))],
    [
      'One dataset, and a preference of its own',
      shortlisted(readersOf(cluster, { spec: preferring(ZONE, 'zone-1') })),
    ],
    [
      'Ten datasets, never the same ten',
      shortlisted(pods(() => range(10, () => `set-${randomBelow(caches.length)}`))),
    ],
    ['No data', shortlisted(pods(() => []))],
    ['A cache worker', shortlisted(pods(() => [], { labels: workerLabels('set-0', 'Shared') }))],
    ['A Longhorn volume', shortlisted(usersOf('longhorn'))],
    ['A cStor volume', shortlisted(usersOf('cstor'))],
    ['A StorageOS volume', shortlisted(usersOf('storageos'))],
    ['An unbound device claim, four devices a node', shortlisted(usersOf('ndm', false)).slice(0, 1)],
    [
      '`/preempt`, every node a candidate',
      single(
        'preempt',
        () => `{"Pod":${JSON.stringify(reader().pod)},"NodeNameToMetaVictims":${victims}}`,
        (reply) => Object.keys(reply.NodeNameToMetaVictims).length === names.length,
      ),
    ],
    [
      '`/mutate`',
      single(
        'mutate',
        () => review(reader().pod),
        ({ response }) => atob(response.patch).includes('cacheward-lean'),
      ),
      { at: 'webhook' },
    ],
    [
      '`/filter` with whole nodes of 11 kB',
      single(
        'filter',
        () => `{"Pod":${JSON.stringify(reader().pod)},"Nodes":${wholeNodes}}`,
        ({ Nodes }) => Nodes.items.length === names.length,
      ),
      { rounds: 5 },
    ],
  ];
}

async function measureAt(nodes) {
  const cluster = makeCluster({ nodes, datasets: 200 });
  for (const { kind, metadata, status } of cluster.objects)
    if (kind === 'Node') status.addresses = [{ address: `address-${metadata.name}` }];
  const webhook = ['--webhook-listen=127.0.0.1:0', `--webhook-cert-dir=${await certificateFolder()}`];
  const server = await startCacheward([
    `--snapshot=${snapshotFile([cluster.objects, volumeObjects(cluster.names)])}`,
    ...webhook,
  ]);
  const all = scenarios(cluster);
  await timeCalls(server.extender, all[0][1], 1000);
  const results = [];
  for (const [name, steps, { at = 'extender', rounds = ROUNDS } = {}] of all) {
    progress(`kinds: ${nodes} nodes, ${name}`);
    results.push([name, median(await timeCalls(server[at], steps, rounds))]);
  }
  await server.stop();
  return results;
}

export async function kinds() {
  const [small, big] = [await measureAt(100), await measureAt(5000)];
  const rows = big.map(([name, milliseconds], at) => [
    name,
    figure(small[at][1]),
    figure(milliseconds),
    times(milliseconds / big[0][1]),
  ]);
  printTable(
    'Other pods and calls, median ms',
    ['Pod or call', '100 nodes', '5,000 nodes', 'Against one dataset'],
    rows,
  );
}
