import type { RequestListener } from 'node:http';
import { serveVerbs, type Telemetry } from '../http/routes.ts';
import type { LocalityIndex } from '../locality/locality-index.ts';
import { createFilter } from './filter.ts';
import { createPreempt } from './preempt.ts';
import { createPrioritize } from './prioritize.ts';

/** 5,000 whole nodes with their images and managed fields come to about 55 MB. */
const BODY_LIMIT_MIB = 128;

export function createExtender(index: LocalityIndex, telemetry: Telemetry): RequestListener {
  const verbs = {
    filter: createFilter(index, telemetry, false),
    shortlist: createFilter(index, telemetry, true),
    prioritize: createPrioritize(index),
    preempt: createPreempt(index),
  };
  return serveVerbs(verbs, BODY_LIMIT_MIB, telemetry);
}
