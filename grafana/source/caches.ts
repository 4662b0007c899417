import { board, datasetVariables, graph, NONE_IS_GOOD, stat, table } from './panels.ts';

/** A runtime has the name of its dataset. */
const ofRuntime = (name: string, by = '', matchers = ''): string =>
  `max by (namespace, runtime${by}) (cacheward_runtime_${name}{namespace=~"$namespace", runtime=~"$dataset"${matchers}})`;
const ofDataset = (name: string, by = ''): string =>
  `max by (namespace, dataset${by}) (cacheward_${name}{namespace=~"$namespace", dataset=~"$dataset"})`;
const missing = (component: string): string => {
  const inState = (state: string): string =>
    ofRuntime('replicas', '', `, component="${component}", state="${state}"`);
  return `clamp_min(${inState('desired')} - ${inState('ready')}, 0)`;
};

export const caches = board('caches', 'Caches and replicas', datasetVariables(), [
  stat({
    title: 'Are all workers up?',
    description: 'Cache workers that are wanted but not ready.',
    query: `sum(${missing('worker')})`,
    unit: 'suffix: missing',
    steps: NONE_IS_GOOD,
  }),
  stat({
    title: 'How warm are the caches?',
    description: 'The mean share of each dataset that is cached.',
    query: `avg(${ofRuntime('cached_ratio')})`,
    unit: 'percentunit',
  }),
  stat({
    title: 'Cached',
    description: 'Bytes in all caches. A reference dataset is not counted again.',
    query: `sum(${ofRuntime('cached_bytes')})`,
    unit: 'bytes',
  }),
  stat({
    title: 'Datasets in conflict',
    description: 'Datasets whose workers share a node against Exclusive placement.',
    query: `sum(${ofDataset('dataset_placement_conflicts')} > bool 0)`,
    steps: NONE_IS_GOOD,
  }),
  graph({
    title: 'Share of each dataset cached',
    description: 'As its runtime reports it. Vineyard, EFC and Thin report none.',
    query: ofRuntime('cached_ratio'),
    unit: 'percentunit',
    legend: '{{namespace}}/{{runtime}}',
  }),
  graph({
    title: 'Cache fullness',
    description: 'Cached bytes over capacity. A full cache evicts.',
    query: `${ofRuntime('cached_bytes')} / (${ofRuntime('cache_capacity_bytes')} > 0)`,
    unit: 'percentunit',
    legend: '{{namespace}}/{{runtime}}',
  }),
  graph({
    title: 'Missing workers',
    description: 'Desired workers less ready ones.',
    query: missing('worker'),
    legend: '{{namespace}}/{{runtime}}',
  }),
  graph({
    title: 'Hit ratio',
    description: "Alluxio's covers about a minute and is 0 when idle; JuiceFS's is cumulative.",
    query: ofRuntime('cache_hit_ratio', '', ', source="any"'),
    unit: 'percentunit',
    legend: '{{namespace}}/{{runtime}}',
  }),
  table({
    title: 'Ready pods',
    description: 'Ready pods of each component.',
    query: ofRuntime('replicas', ', kind, component', ', state="ready"'),
    column: 'ready',
  }),
  table({
    title: 'Where the workers are',
    description: 'Ready workers by node and zone.',
    query: ofDataset('dataset_ready_workers', ', zone, node'),
    column: 'workers',
  }),
  table({
    title: 'Dataset sizes',
    description: 'Size in the backing store, where Fluid has worked it out.',
    query: ofDataset('dataset_size_bytes'),
    unit: 'bytes',
    column: 'size',
  }),
  table({
    title: 'Data operations',
    description: 'Loads, migrations, backups and processing jobs.',
    query: ofDataset('operation_phase', ', kind, operation, phase'),
  }),
]);
