import { compileLabelSelector } from '../../placement/selector.ts';
import type { Device, DeviceRequest } from './objects.ts';

const TAG_LABEL = 'openebs.io/block-device-tag';

export type DevicePredicate = (device: Device) => boolean;

export function isFree({ state, claimState, legacy }: Device): boolean {
  return state === 'Active' && claimState === 'Unclaimed' && !legacy;
}

function suitsVolumeMode({ volumeMode, formatType }: DeviceRequest, { fsType, mounted }: Device): boolean {
  if (volumeMode === 'Block') return fsType === undefined && !mounted;
  if (volumeMode !== 'FileSystem') return true;
  return fsType !== undefined && mounted && (formatType ?? fsType) === fsType;
}

/** NDM's own rules for which free device a claim may take. */
export function eligibleFor(request: DeviceRequest): DevicePredicate {
  const selects = compileLabelSelector(request.selector);
  const asksForTag = request.selector.some(({ key }) => key === TAG_LABEL);
  return (device) => {
    const tag = device.labels[TAG_LABEL];
    if (!selects(device.labels) || (tag !== undefined && (tag === '' || !asksForTag))) return false;
    if (request.deviceName) return device.name === request.deviceName;
    return (
      device.bytes >= request.bytes &&
      device.deviceType !== 'sparse' &&
      (request.deviceType ?? device.deviceType) === device.deviceType &&
      (request.nodeName ?? device.nodeName) === device.nodeName &&
      suitsVolumeMode(request, device)
    );
  };
}

/**
 * Gives each of `own` a distinct device, smallest first, without taking one from an `earlier` request that
 * could be served. Returns their total size, or nothing if they do not fit. Picking greedily would fail where
 * a loose request takes the only device that a strict one can use, hence the augmenting paths.
 */
export function assignDevices(
  bySize: readonly Device[],
  earlier: readonly DevicePredicate[],
  own: readonly DevicePredicate[],
): number | undefined {
  if (earlier.length === 0 && own.length === 1) return bySize.find(own[0] as DevicePredicate)?.bytes;
  const takers = new Map<Device, DevicePredicate>();
  const seat = (request: DevicePredicate, tried: Set<Device>): boolean => {
    const eligible = bySize.filter(request);
    const device =
      eligible.find((each) => !takers.has(each)) ??
      eligible.find((each) => !tried.has(each) && seat(takers.get(each) as DevicePredicate, tried.add(each)));
    if (device) takers.set(device, request);
    return device !== undefined;
  };
  const taken = (): number => [...takers.keys()].reduce((sum, { bytes }) => sum + bytes, 0);
  for (const request of earlier) seat(request, new Set());
  const takenEarlier = taken();
  return own.every((request) => seat(request, new Set())) ? taken() - takenEarlier : undefined;
}
