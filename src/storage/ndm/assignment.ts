import type { DevicePredicate } from './eligibility.ts';
import type { Device } from './objects.ts';

export interface Fit {
  /** The total size of the smallest devices that would do. */
  readonly bytes: number;
  /** It holds whichever devices NDM picks, and in whichever order it serves the claims. */
  readonly certain: boolean;
}

/**
 * Gives as many requests as possible a distinct device, the first that suits. Picking greedily would fail where
 * a loose request takes the only device that a strict one can use, hence the augmenting paths.
 */
function takenBy(requests: readonly DevicePredicate[], devices: readonly Device[]): Device[] {
  const takers = new Map<Device, DevicePredicate>();
  const seat = (request: DevicePredicate, tried: Set<Device>): boolean => {
    const eligible = devices.filter(request);
    const device =
      eligible.find((each) => !takers.has(each)) ??
      eligible.find((each) => !tried.has(each) && seat(takers.get(each) as DevicePredicate, tried.add(each)));
    if (device) takers.set(device, request);
    return device !== undefined;
  };
  for (const request of requests) seat(request, new Set());
  return [...takers.keys()];
}

/** NDM takes the first suitable device of an unordered list, so the others may take all that suit a request. */
function canStarve(
  request: DevicePredicate,
  all: readonly DevicePredicate[],
  devices: readonly Device[],
): boolean {
  const eligible = devices.filter(request);
  const others = all.toSpliced(all.indexOf(request), 1);
  return eligible.length <= others.length && takenBy(others, eligible).length === eligible.length;
}

/**
 * How a pod's `own` requests fit a node's free devices, beside `earlier` ones that are about to be served. A
 * claim that loses its device is never moved to another node, so where the pod and an earlier request could
 * starve each other it does not fit until that request is bound. Doubt among its own is not cured by waiting.
 */
export function fitOn(
  bySize: readonly Device[],
  earlier: readonly DevicePredicate[],
  own: readonly DevicePredicate[],
): Fit | undefined {
  if (earlier.length === 0 && own.length === 1) {
    const device = bySize.find(own[0] as DevicePredicate);
    return device && { bytes: device.bytes, certain: true };
  }
  const all = [...earlier, ...own];
  const taken = takenBy(all, bySize).slice(takenBy(earlier, bySize).length);
  if (taken.length < own.length) return undefined;
  const wanted = bySize.filter((device) => own.some((request) => request(device)));
  const rivals = earlier.filter((request) => wanted.some(request));
  const certain = ![...rivals, ...own].some((request) => canStarve(request, all, bySize));
  if (!certain && rivals.length > 0) return undefined;
  return { bytes: taken.reduce((sum, { bytes }) => sum + bytes, 0), certain };
}
