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
