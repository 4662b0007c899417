import fc from 'fast-check';
import { expect, it } from 'vitest';
import { range } from '../../../test/support/objects.ts';
import { fitOn } from './assignment.ts';

const DEVICES = range(4, (at) => ({ name: `disk-${at}`, bytes: at + 1 }));
const request = fc.subarray(DEVICES).map((eligible) => (device) => eligible.includes(device));

/** The requests that are left without a device, for every order and every pick that NDM could make. */
function outcomes(requests, free) {
  if (requests.length === 0) return [[]];
  return requests.flatMap((next) => {
    const rest = requests.filter((each) => each !== next);
    if (!free.some(next)) return outcomes(rest, free).map((starved) => [next, ...starved]);
    return free.filter(next).flatMap((picked) =>
      outcomes(
        rest,
        free.filter((each) => each !== picked),
      ),
    );
  });
}

it('calls a fit certain only if no choice of NDM starves the pod, or a claim that it competes with', () => {
  const seen = new Set();
  const requests = (minLength) => fc.array(request, { minLength, maxLength: 2 });
  fc.assert(
    fc.property(requests(0), requests(1), (earlier, own) => {
      const rivals = earlier.filter((other) =>
        DEVICES.some((each) => other(each) && own.some((ours) => ours(each))),
      );
      const harmless = outcomes([...earlier, ...own], DEVICES).map(
        (starved) => !starved.some((each) => own.includes(each) || rivals.includes(each)),
      );
      const doubtful = rivals.length === 0 && harmless.includes(true) ? false : undefined;
      const certain = fitOn(DEVICES, earlier, own)?.certain;
      seen.add(certain);
      expect(certain).toBe(harmless.every(Boolean) || doubtful);
    }),
    { numRuns: 3000 },
  );
  expect(seen).toEqual(new Set([true, false, undefined]));
});
