import { InputError } from './input.ts';

/** Managed fields nest deepest in real objects, at about 20. */
export const MAX_DEPTH = 100;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
// Setting this bit turns `[` into `{` and `]` into `}`.
const CASE_BIT = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;

function endOfString(bytes: Uint8Array, start: number): number {
  let at = start + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}

/** Refuses JSON that is small as text but would exhaust the stack or the heap once parsed. */
export function checkJsonShape(bytes: Uint8Array, maxValues: number): void {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === COMMA) values++;
    else if ((byte | CASE_BIT) === CLOSE) depth--;
    else if ((byte | CASE_BIT) === OPEN) {
      values++;
      if (++depth > MAX_DEPTH) throw new InputError(`JSON is nested deeper than ${MAX_DEPTH} levels`);
    }
  }
  if (values > maxValues) throw new InputError(`JSON holds more than ${maxValues} values`);
}
