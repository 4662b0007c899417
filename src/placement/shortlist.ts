import { MAX_SCORE } from './score.ts';
import { holdsData, isFavoured, isRejected, scoreIn } from './verdict.ts';

/** kube-scheduler never scores fewer feasible nodes than this either. */
const MIN_OTHERS = 100;

/** How many feasible nodes kube-scheduler looks for under its default sampling. */
export function defaultSampleSize(clusterSize: number): number {
  const percentage = Math.max(5, 50 - Math.floor(clusterSize / 125));
  return Math.max(MIN_OTHERS, Math.floor((clusterSize * percentage) / 100));
}

/** The positions of the nodes that were not rejected. */
export function survivors(verdicts: Uint16Array): number[] {
  const kept: number[] = [];
  for (let at = 0; at < verdicts.length; at++) {
    if (!isRejected(verdicts[at] ?? 0)) kept.push(at);
  }
  return kept;
}

/** Says of `total` items, one by one, which are in a window of `count` that moves by its width each turn. */
function rotatingWindow(total: number, count: number, turn: number): () => boolean {
  let place = total - ((turn * count) % total);
  return () => place++ % total < count;
}

function rotate(positions: readonly number[], count: number, turn: number): number[] {
  return positions.filter(rotatingWindow(positions.length, Math.max(0, count), turn));
}

/** The lowest score among the nearest others, how many nodes have it, and how many of those are needed. */
function lastTier(verdicts: Uint16Array): { score: number; total: number; needed: number } {
  const counts = new Uint32Array(MAX_SCORE + 1);
  for (let at = 0; at < verdicts.length; at++) {
    const verdict = verdicts[at] ?? 0;
    if (!isRejected(verdict) && !holdsData(verdict)) (counts[scoreIn(verdict)] as number)++;
  }
  let [score, needed] = [MAX_SCORE, MIN_OTHERS];
  while (score > 0 && (counts[score] ?? 0) < needed) needed -= counts[score--] ?? 0;
  return { score, total: counts[score] ?? 0, needed };
}

function holdersAndNearest(verdicts: Uint16Array, turn: number): number[] {
  const { score: cutoff, total, needed } = lastTier(verdicts);
  const isInTurn = rotatingWindow(total, needed, turn);
  const kept: number[] = [];
  for (let at = 0; at < verdicts.length; at++) {
    const verdict = verdicts[at] ?? 0;
    if (isRejected(verdict)) continue;
    const score = scoreIn(verdict);
    if (holdsData(verdict) || score > cutoff || (score === cutoff && isInTurn())) kept.push(at);
  }
  return kept;
}

/**
 * Trims the survivors to the nodes that hold the data and the nearest others. With `sampleSize`, for a pod
 * that has preferences of its own, it adds nodes that the pod favours and then nodes picked without regard
 * to our scores, since a trim by our scores alone would overrule the pod.
 */
export function shortlist(verdicts: Uint16Array, turn: number, sampleSize?: number): number[] {
  const kept = holdersAndNearest(verdicts, turn);
  if (sampleSize === undefined) return kept;
  const holders = kept.filter((at) => holdsData(verdicts[at] ?? 0));
  const isKept = new Uint8Array(verdicts.length);
  const feasible = survivors(verdicts);
  const keepMore = (count: number, suits: (verdict: number) => boolean): void => {
    for (const at of kept) isKept[at] = 1;
    const rest = feasible.filter((at) => isKept[at] === 0 && suits(verdicts[at] ?? 0));
    kept.push(...rotate(rest, count, turn));
  };
  keepMore(MIN_OTHERS, isFavoured);
  keepMore(holders.length + sampleSize - kept.length, () => true);
  return kept;
}

/** The one node to promise: by score, then by the pod's own preference, then by cost, then in turn. */
export function pickOne(verdicts: Uint16Array, turn: number, costAt: (at: number) => number): number[] {
  const rankAt = (at: number): number =>
    scoreIn(verdicts[at] ?? 0) * 2 + Number(isFavoured(verdicts[at] ?? 0));
  const lowestBy = (positions: number[], measure: (at: number) => number): number[] => {
    const measures = positions.map(measure);
    const lowest = measures.reduce((least, each) => Math.min(least, each), Number.POSITIVE_INFINITY);
    return positions.filter((_, place) => measures[place] === lowest);
  };
  const best = lowestBy(survivors(verdicts), (at) => -rankAt(at));
  return rotate(lowestBy(best, costAt), 1, turn);
}
