import * as v from 'valibot';
import { count, listOf, parse, section, text } from '../../cluster/input.ts';
import { parseQuantity, quantity } from '../../cluster/quantity.ts';
import type { Resource } from '../../cluster/resource.ts';
import type { Named } from '../system.ts';
import { type CacheStates, cacheStates, FLUID_API } from './datasets.ts';

export interface Component {
  readonly name: 'master' | 'worker' | 'fuse';
  readonly phase: string | undefined;
  readonly replicas: Readonly<Record<string, number>>;
}

interface RuntimeDetails {
  /** Its ThinRuntimeProfile or CacheRuntimeClass. */
  readonly template: string | undefined;
  /** Unset for a kind that reports on its Dataset alone. */
  readonly cache: CacheStates | undefined;
  readonly components: readonly Component[];
  readonly tiers: readonly { readonly medium: string; readonly bytes: number | undefined }[];
}

export interface Runtime extends Named, RuntimeDetails {
  readonly kind: string;
}

/** Fluid always writes `Ready` for FUSE, so its phase is worked out as the other components' are. */
function fusePhase(desired: number, ready: number): string {
  if (ready >= desired) return 'Ready';
  return ready === 0 ? 'NotReady' : 'PartialReady';
}

const classicSchema = v.object({
  spec: section({
    profileName: text,
    tieredstore: section({
      levels: listOf(v.object({ mediumtype: text, quota: quantity, quotaList: text })),
    }),
  }),
  status: v.nullish(v.looseObject({}), {}),
});

function classicComponent(status: Record<string, unknown>, name: Component['name']): Component[] {
  const title = name.charAt(0).toUpperCase() + name.slice(1);
  const fields = {
    desired: `desired${title}NumberScheduled`,
    current: `current${title}NumberScheduled`,
    ready: `${name}NumberReady`,
    ...(name !== 'master' && {
      available: `${name}NumberAvailable`,
      unavailable: `${name}NumberUnavailable`,
    }),
  };
  const reported = parse(text, status[`${name}Phase`], `status.${name}Phase`);
  if (!reported && !Object.values(fields).some((field) => field in status)) return [];
  const replicas = Object.fromEntries(
    Object.entries(fields).map(([state, field]) => [state, parse(count, status[field], `status.${field}`)]),
  );
  const phase =
    name === 'fuse' && reported ? fusePhase(replicas.desired ?? 0, replicas.ready ?? 0) : reported;
  return [{ name, phase, replicas }];
}

function readClassic(object: unknown): RuntimeDetails {
  const { spec, status } = parse(classicSchema, object);
  return {
    template: spec.profileName,
    cache: parse(cacheStates, status.cacheStates, 'status.cacheStates'),
    components: (['master', 'worker', 'fuse'] as const).flatMap((name) => classicComponent(status, name)),
    tiers: spec.tieredstore.levels.flatMap(({ mediumtype, quota, quotaList }) => {
      const quotas = quotaList?.split(',').map((each) => parseQuantity(each.trim())) ?? [quota];
      return quotas.map((bytes) => ({ medium: mediumtype ?? '', bytes }));
    }),
  };
}

const genericComponent = v.nullish(
  v.object({
    phase: text,
    desiredReplicas: count,
    currentReplicas: count,
    readyReplicas: count,
    availableReplicas: count,
    unavailableReplicas: count,
  }),
);

const genericLevel = v.object({
  processMemory: section({ quota: quantity }),
  emptyDir: section({ quota: quantity, medium: text }),
  hostPath: section({ quotas: listOf(quantity) }),
});

const genericSchema = v.object({
  spec: section({
    runtimeClassName: text,
    worker: section({ tieredStore: section({ levels: listOf(genericLevel) }) }),
  }),
  status: section({ master: genericComponent, worker: genericComponent, client: genericComponent }),
});

function toComponent(name: Component['name'], given: v.InferOutput<typeof genericComponent>): Component[] {
  if (!given) return [];
  const replicas = {
    desired: given.desiredReplicas,
    current: given.currentReplicas,
    ready: given.readyReplicas,
    available: given.availableReplicas,
    unavailable: given.unavailableReplicas,
  };
  return [{ name, phase: given.phase, replicas }];
}

function readGeneric(object: unknown): RuntimeDetails {
  const { spec, status } = parse(genericSchema, object);
  return {
    template: spec.runtimeClassName,
    cache: undefined,
    components: [
      ...toComponent('master', status.master),
      ...toComponent('worker', status.worker),
      ...toComponent('fuse', status.client),
    ],
    tiers: spec.worker.tieredStore.levels.flatMap(({ processMemory, emptyDir, hostPath }) => [
      { medium: 'MEM', bytes: processMemory.quota },
      { medium: emptyDir.medium === 'Memory' ? 'MEM' : 'DISK', bytes: emptyDir.quota },
      ...hostPath.quotas.map((bytes) => ({ medium: 'DISK', bytes })),
    ]),
  };
}

export interface RuntimeKind {
  readonly kind: string;
  /** As in `Dataset.status.runtimes[].type`. */
  readonly type: string;
  readonly fuseRole?: string;
  readonly template?: { readonly kind: string; readonly plural: string };
  readonly read: (object: unknown) => RuntimeDetails;
}

export const RUNTIME_KINDS: readonly RuntimeKind[] = [
  { kind: 'AlluxioRuntime', type: 'alluxio', fuseRole: 'alluxio-fuse', read: readClassic },
  { kind: 'GooseFSRuntime', type: 'goosefs', fuseRole: 'goosefs-fuse', read: readClassic },
  { kind: 'JindoRuntime', type: 'jindo', fuseRole: 'jindofs-fuse', read: readClassic },
  { kind: 'JuiceFSRuntime', type: 'juicefs', fuseRole: 'juicefs-fuse', read: readClassic },
  { kind: 'EFCRuntime', type: 'efc', fuseRole: 'efc-fuse', read: readClassic },
  { kind: 'VineyardRuntime', type: 'vineyard', fuseRole: 'vineyard-fuse', read: readClassic },
  {
    kind: 'ThinRuntime',
    type: 'thin',
    template: { kind: 'ThinRuntimeProfile', plural: 'thinruntimeprofiles' },
    read: readClassic,
  },
  {
    kind: 'CacheRuntime',
    type: 'cache',
    template: { kind: 'CacheRuntimeClass', plural: 'cacheruntimeclasses' },
    read: readGeneric,
  },
];

export function runtimeResource({ kind, read }: RuntimeKind): Resource<Runtime> {
  return {
    apiVersion: FLUID_API,
    kind,
    plural: `${kind.toLowerCase()}s`,
    read: (object, { namespace, name }) => ({ namespace, name, kind, ...read(object) }),
  };
}

const templateSchema = v.object({ fileSystemType: text, spec: section({ fileSystemType: text }) });

/** Keeps only the file system's name. A CacheRuntimeClass has it at the top, a ThinRuntimeProfile in its spec. */
export function templateResource(template: NonNullable<RuntimeKind['template']>): Resource<string> {
  return {
    apiVersion: FLUID_API,
    ...template,
    clusterScoped: true,
    read(object) {
      const { fileSystemType, spec } = parse(templateSchema, object);
      return fileSystemType ?? spec.fileSystemType;
    },
  };
}
