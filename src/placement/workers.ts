import type { Candidate, Standing, Tenant, WorkerNeeds } from './model.ts';
import { REJECTION } from './reasons.ts';

const HAS_READERS: Standing = { score: 10, reason: "has the dataset's readers" };
const FREE: Standing = { score: 5, reason: 'has no cache worker' };
const SHARED: Standing = { score: 4, reason: 'has a worker that it can share the node with' };
const CONFLICT: Standing = { score: 0, reason: 'would break Exclusive placement' };
const UNCACHEABLE: Standing = { score: 0, reason: "outside the dataset's nodeAffinity" };

export function inConflict(one: Tenant, other: Tenant): boolean {
  return one.dataset !== other.dataset && (one.exclusive || other.exclusive);
}

export function workerStanding(worker: WorkerNeeds, node: Candidate): Standing {
  if (worker.cacheable?.(node) === false) return UNCACHEABLE;
  if (node.tenants.some((tenant) => inConflict(worker, tenant))) return CONFLICT;
  if (worker.readerNodes.has(node.name)) return HAS_READERS;
  return node.tenants.length === 0 ? FREE : SHARED;
}

export function workerRejection(worker: WorkerNeeds, node: Candidate): string | undefined {
  const standing = workerStanding(worker, node);
  if (standing === CONFLICT) return REJECTION.placementConflict;
  return standing === UNCACHEABLE ? REJECTION.notCacheable : undefined;
}
