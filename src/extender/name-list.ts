import { isRecord } from '../cluster/input.ts';
import { parseJson } from '../http/request.ts';
import { NamePool } from './name-pool.ts';

/** Twenty times the largest cluster that Kubernetes supports. */
export const MAX_NODES = 100_000;

const MARKER = Buffer.from(',"NodeNames":["');
const WITHOUT_NAMES = Buffer.from(',"NodeNames":null}');
const CLOSING = /^"\]\}[ \t\r\n]*$/;
const QUOTE = 0x22;
const COMMA = 0x2c;
/** The length of `","`. */
const GAP = 3;

/** Node names, with the JSON that spells them, so that replies can be copied together from it. */
export interface NameList {
  readonly names: readonly string[];
  /** `["a","b"]` */
  readonly json: Buffer;
  /** Where each name starts in `json`, and then where one more would. */
  readonly starts: readonly number[];
}

export function toNameList(names: readonly string[]): NameList {
  const quoted = names.map((name) => JSON.stringify(name));
  const starts = [2];
  for (const text of quoted) starts.push((starts.at(-1) as number) + Buffer.byteLength(text) + 1);
  return { names, json: Buffer.from(`[${quoted.join(',')}]`), starts };
}

const pool = new NamePool();

/** `tail` runs from the list's `[` to the end of the body. The names are cut off one past `MAX_NODES`. */
function readNames(tail: Buffer): NameList | undefined {
  const view = new DataView(tail.buffer, tail.byteOffset, tail.length);
  const names: string[] = [];
  const starts = [2];
  let start = 2;
  do {
    const name = pool.read(tail, view, start);
    if (name === undefined) return undefined;
    start = pool.end + GAP;
    starts.push(start);
    if (names.push(name) > MAX_NODES) return { names, json: tail, starts };
  } while (tail[start - 2] === COMMA && tail[start - 1] === QUOTE);
  const closed = tail.length - start < 8 && CLOSING.test(tail.toString('latin1', start - GAP));
  return closed ? { names, json: tail.subarray(0, start - 1), starts } : undefined;
}

/**
 * Reads the exact form that kube-scheduler sends, where plain names come last, several times faster than
 * `JSON.parse`. For any other body it returns nothing. `rest` is the request without its names.
 */
export function splitNameList(body: Buffer): { rest: Record<string, unknown>; list: NameList } | undefined {
  const at = body.indexOf(MARKER);
  const list = at < 0 ? undefined : readNames(body.subarray(at + MARKER.length - 2));
  if (!list) return undefined;
  try {
    // This parses only if the marker stands at the top level, outside any string.
    const rest = parseJson(Buffer.concat([body.subarray(0, at), WITHOUT_NAMES]));
    return isRecord(rest) ? { rest, list } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Writes names from a list, each followed by the text that `endingAt` gives for its position. A name with no
 * ending is left out. The names are copied within one buffer, so that no string is made for any.
 */
export function joinNames(
  { json, starts }: NameList,
  endingAt: (at: number) => Uint8Array | undefined,
): Buffer {
  const count = starts.length - 1;
  let room = json.length;
  for (let at = 0; at < count; at++) room += endingAt(at)?.length ?? 0;
  const bytes = Buffer.allocUnsafe(room + json.length);
  bytes.set(json, room);
  let length = 0;
  for (let at = 0; at < count; at++) {
    const ending = endingAt(at);
    if (!ending) continue;
    const start = room + (starts[at] as number);
    const end = room + (starts[at + 1] as number) - GAP;
    bytes.copyWithin(length, start, end);
    bytes.set(ending, length + end - start);
    length += end - start + ending.length;
  }
  return bytes.subarray(0, length);
}
