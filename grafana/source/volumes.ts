import { board, graph, NONE_IS_GOOD, stat, table, variable } from './panels.ts';

const ofVolume = (name: string, by = '', matchers = ''): string =>
  `max by (system, namespace, volume${by}) (cacheward_volume_${name}{system=~"$system", namespace=~"$namespace"${matchers}})`;
const replicas = (state: string): string => ofVolume('replicas', '', `, state="${state}"`);
const MISSING = `(${replicas('desired')} - ${replicas('healthy')})`;
const placed = (matchers = ''): string =>
  `sum(max by (system, locality) (increase(cacheward_pod_placements_total{system=~"$system", dataset=""${matchers}}[$__range])))`;
const poolBytes = (state: string): string =>
  `max by (pool, node) (cacheward_cstor_pool_capacity_bytes{state="${state}"})`;

export const volumes = board(
  'volumes',
  'Volumes',
  [variable('system', 'cacheward_volume_size_bytes'), variable('namespace', 'cacheward_volume_size_bytes')],
  [
    stat({
      title: 'Is any volume degraded?',
      description: 'Volumes with fewer healthy replicas than desired.',
      query: `sum(${MISSING} > bool 0)`,
      unit: 'suffix: degraded',
      steps: NONE_IS_GOOD,
    }),
    stat({
      title: 'Pods on their volume',
      description: 'Pods bound to a node with a copy, over the chosen time and all namespaces.',
      query: `${placed(', locality="local"')} / (${placed()} > 0)`,
      unit: 'percentunit',
    }),
    stat({
      title: 'Volumes',
      description: 'Volumes of the systems that Cacheward reads.',
      query: `count(${ofVolume('size_bytes')})`,
    }),
    stat({
      title: 'Provisioned',
      description: 'Their total size, without replicas.',
      query: `sum(${ofVolume('size_bytes')})`,
      unit: 'bytes',
    }),
    table({
      title: 'Volumes that lack the most replicas',
      description: 'Desired replicas less healthy ones. Replicas on a node that is down are not healthy.',
      query: `topk(20, ${MISSING})`,
      column: 'missing',
    }),
    graph({
      title: 'Volumes by phase',
      description: "In each system's own words.",
      query: `sum by (system, phase) (${ofVolume('phase', ', phase')})`,
      legend: '{{system}} {{phase}}',
    }),
    graph({
      title: 'cStor pool fullness',
      description: 'Used space over total.',
      query: `${poolBytes('used')} / (${poolBytes('total')} > 0)`,
      unit: 'percentunit',
      legend: '{{pool}} on {{node}}',
    }),
    graph({
      title: 'StorageOS members',
      description: 'Volumes cannot attach on an unready member.',
      query: 'max by (state) (cacheward_storageos_members)',
      legend: '{{state}}',
    }),
    table({
      title: 'Block devices',
      description: 'Only Active, Unclaimed devices can serve a new claim.',
      query: 'max by (node, state, claim_state) (cacheward_block_devices)',
      column: 'devices',
    }),
    table({
      title: 'Block device claims',
      description: 'A claim that stays Pending has found no device on its node.',
      query: 'max by (node, phase) (cacheward_block_device_claims)',
      column: 'claims',
    }),
  ],
);
