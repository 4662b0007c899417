import { readdirSync, readFileSync } from 'node:fs';
import { cachedOn, dataset, FLUID_API, inZones, node, runtime, runtimeStatus } from './objects.ts';
import {
  cstorClass,
  cstorPool,
  cstorReplica,
  cstorVolume,
  device,
  deviceClaim,
  deviceVolume,
  longhornReplica,
  longhornVolume,
  storageOsCluster,
  storageOsVolume,
} from './volume-objects.ts';

export const ALERTS_FILE = 'deploy/chart/files/alerts.yaml';

export const DASHBOARDS = readdirSync('grafana')
  .filter((name) => name.endsWith('.json'))
  .map((name) => JSON.parse(readFileSync(`grafana/${name}`, 'utf8')));

const DONE = { type: 'Complete', status: 'True', lastTransitionTime: '2026-03-01T00:00:00Z' };

function operation(kind, name, spec, status) {
  return {
    apiVersion: FLUID_API,
    kind,
    metadata: { namespace: 'ml', name },
    spec,
    status: { conditions: [], ...status },
  };
}

function fluidObjects() {
  const cacheStates = {
    cached: '30.00GiB',
    cacheCapacity: '60.00GiB',
    cachedPercentage: '75.0%',
    cacheHitRatio: '90.0%',
    cacheThroughputRatio: '80.0%',
  };
  const status = { ufsTotal: '40.00GiB', fileNum: '1200', cacheStates };
  const photos = { name: 'photos', namespace: 'ml' };
  const tables = {
    cacheStates: { cached: '1073741824', cacheCapacity: '4294967296', cachedPercentage: '25' },
  };
  const tieredstore = {
    levels: [
      { mediumtype: 'MEM', quota: '2Gi' },
      { mediumtype: 'SSD', quotaList: '10Gi,18Gi' },
    ],
  };
  return [
    cachedOn('photos', ['a1'], { status }),
    runtime('AlluxioRuntime', 'photos', {
      spec: { tieredstore },
      status: runtimeStatus({ ready: 1, cacheStates }),
    }),
    dataset('team/view', { mount: 'dataset://ml/photos', type: 'thin', status }),
    runtime('ThinRuntime', 'team/view', { status: runtimeStatus({ ready: 1, cacheStates }) }),
    cachedOn('tables', ['a1'], {
      type: 'cache',
      placement: 'Shared',
      affinity: inZones('zone-b'),
      status: tables,
    }),
    runtime('CacheRuntime', 'tables', {
      spec: { runtimeClassName: 'fast' },
      status: {
        worker: { phase: 'Ready', desiredReplicas: 1, readyReplicas: 1 },
        client: { phase: 'Ready' },
      },
    }),
    {
      apiVersion: FLUID_API,
      kind: 'CacheRuntimeClass',
      metadata: { name: 'fast' },
      fileSystemType: 'curvine',
    },
    runtime('ThinRuntime', 'home', { spec: { profileName: 'nfs' } }),
    {
      apiVersion: FLUID_API,
      kind: 'ThinRuntimeProfile',
      metadata: { name: 'nfs' },
      spec: { fileSystemType: 'nfs' },
    },
    operation(
      'DataLoad',
      'warm',
      { dataset: photos },
      { phase: 'Complete', duration: '1m41s', conditions: [DONE] },
    ),
    operation('DataBackup', 'save', { dataset: 'photos' }, { phase: 'Failed', duration: '2s' }),
    operation(
      'DataMigrate',
      'export',
      { from: { dataset: photos }, to: {} },
      { phase: 'Executing', duration: 'Unfinished', lastSuccessfulTime: '2026-03-02T00:00:00Z' },
    ),
    operation(
      'DataProcess',
      'resize',
      { dataset: { ...photos, mountPath: '/data' }, processor: {} },
      { phase: 'Pending', duration: '-' },
    ),
  ];
}

/** A cluster that gives every metric at least one series. */
export function everyKindOfObject() {
  return [
    node('a1', { zone: 'zone-a', address: '192.0.2.1' }),
    node('a2', { zone: 'zone-a' }),
    node('b1', { zone: 'zone-b' }),
    ...fluidObjects(),
    ...longhornVolume('logs'),
    longhornReplica('logs', 'b1'),
    ...cstorVolume('db'),
    ...cstorClass('near', { provision: { replicaAffinity: true } }),
    cstorPool('a1'),
    cstorReplica('db', 'a1'),
    storageOsCluster({ members: { ready: ['192.0.2.1'], unready: ['192.0.2.2', ''] } }),
    ...storageOsVolume('orders', 'a1', { a2: 'ready' }),
    ...deviceVolume('raw', ['a2']),
    device('taken', 'a2', { status: { claimState: 'Claimed' } }),
    device('free-1', 'a2'),
    device('free-2', 'a2'),
    deviceClaim('bdc-ml-raw', 'Bound', { blockDeviceName: 'taken' }),
    deviceClaim('wanting', 'Pending', { hostName: 'host-b1' }),
  ];
}
