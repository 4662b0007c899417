import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';

/** A folder of objects that Fluid's own controllers and webhook wrote. Tests that need it skip without it. */
export const CAPTURED = process.env.CACHEWARD_TEST_CAPTURED;

export function capturedObjects(file) {
  return loadAll(readFileSync(join(CAPTURED, file), 'utf8')).flatMap(
    (document) => document?.items ?? document ?? [],
  );
}
