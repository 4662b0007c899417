import type { Candidate, HardRule, Needs, Source } from './model.ts';
import { REJECTION } from './reasons.ts';
import { holds } from './source.ts';
import { workerRejection } from './workers.ts';

const RULES: Record<HardRule, (source: Source, node: Candidate) => string | undefined> = {
  required: (source, node) => (holds(source, node) ? undefined : REJECTION.notOnData),
  // A node with the data passes even without a zone label: `zone` is never stricter than `required`.
  zone: (source, node) =>
    source.zonesWithCopy.has(node.zone) || holds(source, node) ? undefined : REJECTION.notInZone,
  cacheable: (source, node) => (source.cacheable?.(node) === false ? REJECTION.notCacheable : undefined),
};

export function brokenRule({ uses, worker, enforcePlacement }: Needs, node: Candidate): string | undefined {
  for (const { source, rules } of uses) {
    for (const rule of rules) {
      const rejection = RULES[rule](source, node);
      if (rejection) return rejection;
    }
  }
  return worker && enforcePlacement ? workerRejection(worker, node) : undefined;
}

export function rejectionOf(needs: Needs, node: Candidate): string | undefined {
  if (needs.refusal) return needs.refusal;
  for (const { source } of needs.uses) {
    const obstacle = source.obstacle?.(node);
    if (obstacle) return obstacle;
  }
  return brokenRule(needs, node);
}
