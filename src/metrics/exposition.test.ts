import { expect, it } from 'vitest';
import { deliver, expositionOf, indexOf, scrape, seriesIn } from '../../test/support/in-memory.ts';
import { everyKindOfObject } from '../../test/support/monitoring.ts';
import { dataset, runtime, runtimeStatus } from '../../test/support/objects.ts';
import { RUNTIME_KINDS } from '../storage/fluid/runtimes.ts';

const GIB = 2 ** 30;
const seriesOf = async (objects) => seriesIn(await scrape(expositionOf(indexOf(objects))));
const all = await seriesOf(everyKindOfObject());
const PHOTOS = 'namespace="ml",runtime="photos",kind="AlluxioRuntime"';
const TABLES = 'namespace="ml",runtime="tables",kind="CacheRuntime"';

it.each([
  [`runtime_cache_hit_ratio{${PHOTOS},source="any"}`, 0.9],
  [`runtime_tier_quota_bytes{${PHOTOS},medium="SSD"}`, 28 * GIB],
  [`runtime_replicas{${PHOTOS},component="worker",state="unavailable"}`, 0],
  [`runtime_replicas{${PHOTOS},component="master",state="available"}`, undefined],
  [`runtime_component_phase{${PHOTOS},component="worker",phase="PartialReady"}`, 1],
  [`runtime_cached_ratio{${TABLES}}`, 0.25],
  [`runtime_replicas{${TABLES},component="fuse",state="desired"}`, 0],
  [`runtime_replicas{${TABLES},component="master",state="desired"}`, undefined],
  [`runtime_info{${TABLES},file_system="curvine"}`, 1],
  ['runtime_info{namespace="ml",runtime="home",kind="ThinRuntime",file_system="nfs"}', 1],
  ['dataset_files{namespace="ml",dataset="photos"}', 1200],
  ['dataset_ready_workers{namespace="ml",dataset="photos",node="a1",zone="zone-a"}', 1],
  ['operation_duration_seconds{namespace="ml",operation="warm",kind="DataLoad",dataset="photos"}', 101],
  [
    'operation_last_success_timestamp_seconds{namespace="ml",operation="warm",kind="DataLoad",dataset="photos"}',
    Date.UTC(2026, 2, 1) / 1000,
  ],
  [
    'operation_last_success_timestamp_seconds{namespace="ml",operation="export",kind="DataMigrate",dataset="photos"}',
    Date.UTC(2026, 2, 2) / 1000,
  ],
  [
    'operation_duration_seconds{namespace="ml",operation="export",kind="DataMigrate",dataset="photos"}',
    undefined,
  ],
  ['operation_phase{namespace="ml",operation="save",kind="DataBackup",dataset="photos",phase="Failed"}', 1],
  [
    'operation_phase{namespace="ml",operation="resize",kind="DataProcess",dataset="photos",phase="Pending"}',
    1,
  ],
  ['volume_replicas{system="storageos",namespace="ml",volume="ml-orders",state="desired"}', 2],
  ['volume_phase{system="ndm",namespace="ml",volume="ml-raw",phase="Active"}', 1],
  ['cstor_pool_capacity_bytes{namespace="storage",pool="pool-a1",node="a1",state="free"}', 75 * GIB],
  ['block_devices{node="a2",state="Active",claim_state="Unclaimed"}', 2],
  ['block_device_claims{node="b1",phase="Pending"}', 1],
  ['storageos_members{namespace="storage",storageos_cluster="storageos",state="unready"}', 1],
])('%s is %s', (series, value) => expect(all[`cacheward_${series}`]).toBe(value));

it('gives a reference dataset no figures of its own', () => {
  expect(Object.keys(all).filter((series) => series.includes('namespace="team"'))).toEqual([
    'cacheward_dataset_info{namespace="team",dataset="view",placement="Exclusive",references="ml/photos"}',
    'cacheward_dataset_phase{namespace="team",dataset="view",phase="Bound"}',
  ]);
});

it.each(RUNTIME_KINDS.filter(({ type }) => type !== 'cache'))(
  'reads $kind, and leaves out what is unknown',
  async ({ kind }) => {
    const cacheStates = {
      cached: '0.00B',
      cacheCapacity: 'N/A',
      cachedPercentage: 'NaN%',
      cacheHitRatio: '',
      localHitRatio: '+Inf%',
    };
    const status = runtimeStatus({ cacheStates, desiredFuseNumberScheduled: 2, fuseNumberReady: 1 });
    const series = await seriesOf([runtime(kind, 'data', { spec: { profileName: 'any' }, status })]);
    const labels = `namespace="ml",runtime="data",kind="${kind}"`;
    expect(
      Object.entries(series).filter(([name]) => name.includes('_cache_') || name.includes('_cached_')),
    ).toEqual([[`cacheward_runtime_cached_bytes{${labels}}`, 0]]);
    expect(series[`cacheward_runtime_component_phase{${labels},component="fuse",phase="PartialReady"}`]).toBe(
      1,
    );
  },
);

it("keeps users' text inside its label", async () => {
  const page = await scrape(
    expositionOf(indexOf([dataset('data', { status: { phase: 'a"} 1\nforged{b="\\' } })])),
  );
  expect(page).toContain(String.raw`phase="a\"} 1\nforged{b=\"\\"} 1`);
});

it("drops a deleted object's series", async () => {
  const objects = everyKindOfObject().flat(3);
  const index = indexOf(objects);
  const exposition = expositionOf(index);
  expect(seriesIn(await scrape(exposition))).toEqual(all);
  for (const object of objects) deliver(index, object, 'remove');
  expect(seriesIn(await scrape(exposition))).toEqual({});
});
