import type { Candidate, Source, Standing, Tenant, Use } from './model.ts';
import { holds } from './source.ts';

export const MAX_SCORE = 10;
const SUITABLE_SCORE = 3;

const SAME_RACK: Standing = { score: 6, reason: 'same rack as the data' };
const SAME_ZONE: Standing = { score: 5, reason: 'same zone as the data' };
// Only this row has room for a penalty: on any other, a lost point would tie with the row below.
const SAME_ZONE_TAKEN: Standing = {
  score: 4,
  reason: "same zone, but has another dataset's Exclusive worker",
};
const SAME_ZONE_UNCACHEABLE: Standing = {
  score: 4,
  reason: "same zone, but outside the dataset's nodeAffinity",
};
const SAME_REGION: Standing = { score: SUITABLE_SCORE, reason: 'same region as the data' };
const NO_CACHE: Standing = { score: 2, reason: 'has no cache' };
const OTHER_SHARED: Standing = { score: 1, reason: "has another dataset's Shared worker" };
const OTHER_EXCLUSIVE: Standing = { score: 0, reason: "has another dataset's Exclusive worker" };

const isExclusive = (tenant: Tenant): boolean => tenant.exclusive;

/** The last three rows, which keep cache nodes free for the pods that read from them. */
export function bystanderStanding(node: Candidate): Standing {
  if (node.tenants.length === 0) return NO_CACHE;
  return node.tenants.some(isExclusive) ? OTHER_EXCLUSIVE : OTHER_SHARED;
}

function zoneStanding(source: Source, node: Candidate): Standing {
  if (node.tenants.some(isExclusive)) return SAME_ZONE_TAKEN;
  return source.cacheable?.(node) === false ? SAME_ZONE_UNCACHEABLE : SAME_ZONE;
}

function neighbourStanding(source: Source, node: Candidate): Standing {
  if (source.servedRacks.has(node.rack)) return SAME_RACK;
  if (source.servedZones.has(node.zone)) return zoneStanding(source, node);
  if (source.suitable?.matches(node)) return { score: SUITABLE_SCORE, reason: source.suitable.reason };
  return source.servedRegions.has(node.region) ? SAME_REGION : bystanderStanding(node);
}

export function standingOf(source: Source, node: Candidate): Standing {
  const own = source.standings.get(node.name);
  const neighbour = neighbourStanding(source, node);
  return own && own.score >= neighbour.score ? own : neighbour;
}

/** Shares such as 1/3 do not add up exactly, and rounding up would turn the error into a point. */
const FLOAT_SLACK = 1e-9;

/** A cache node is kept free for its readers, so the workers on it cost one of those readers nothing. */
export function asSeenBy(uses: readonly Use[], node: Candidate): Candidate {
  const isReader = node.tenants.length > 0 && uses.some(({ source }) => holds(source, node));
  return isReader ? { ...node, tenants: [] } : node;
}

export function scoreReader(
  uses: readonly Use[],
  candidate: Candidate,
): { score: number; holdsData: boolean } {
  if (uses.length === 0) return { score: bystanderStanding(candidate).score, holdsData: false };
  const node = asSeenBy(uses, candidate);
  let mean = 0;
  let holdsData = false;
  let holdsAll = true;
  for (const { source, share } of uses) {
    const { score, copy } = standingOf(source, node);
    mean += score * share;
    holdsData ||= copy !== undefined;
    holdsAll &&= score === MAX_SCORE;
  }
  if (holdsAll) return { score: MAX_SCORE, holdsData };
  // Rounding must not hide a small dataset's node among its neighbours, nor a missing one behind a 10.
  const rounded = holdsData ? Math.ceil(mean - FLOAT_SLACK) : Math.round(mean);
  return { score: Math.min(rounded, MAX_SCORE - 1), holdsData };
}
