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
  readonly starts: Uint32Array;
}

export function toNameList(names: readonly string[]): NameList {
  const quoted = names.map((name) => JSON.stringify(name));
  const starts = [2];
  for (const text of quoted) starts.push((starts.at(-1) as number) + Buffer.byteLength(text) + 1);
  return { names, json: Buffer.from(`[${quoted.join(',')}]`), starts: Uint32Array.from(starts) };
}

const pool = new NamePool();
// Reused, and copied at their final length: growing two arrays in each call would be most of its garbage.
const scratchNames: string[] = [];
const scratchStarts = new Uint32Array(MAX_NODES + 2).fill(2);

/** `tail` runs from the list's `[` to the end of the body. The names are cut off one past `MAX_NODES`. */
function readNames(tail: Buffer): NameList | undefined {
  const view = new DataView(tail.buffer, tail.byteOffset, tail.length);
  let count = 0;
  let start = 2;
  do {
    const name = pool.read(tail, view, start);
    if (name === undefined) return undefined;
    start = pool.end + GAP;
    scratchNames[count] = name;
    scratchStarts[++count] = start;
  } while (count <= MAX_NODES && tail[start - 2] === COMMA && tail[start - 1] === QUOTE);
  const closed = tail.length - start < 8 && CLOSING.test(tail.toString('latin1', start - GAP));
  if (!closed && count <= MAX_NODES) return undefined;
  return {
    names: scratchNames.slice(0, count),
    json: tail.subarray(0, start - 1),
    starts: scratchStarts.slice(0, count + 1),
  };
}

// The scheduler sends each pod twice in a row, to filter and then to prioritize.
let last: { head: Buffer; rest: unknown } | undefined;

function readRest(head: Buffer): unknown {
  if (last?.head.equals(head)) return last.rest;
  const closed = Buffer.concat([head, WITHOUT_NAMES]);
  last = { head: closed.subarray(0, head.length), rest: parseJson(closed) };
  return last.rest;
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
    const rest = readRest(body.subarray(0, at));
    return isRecord(rest) ? { rest, list } : undefined;
  } catch {
    return undefined;
  }
}

const workspace = Buffer.allocUnsafe(2 * 1024 * 1024);

/**
 * Writes names from a list, each followed by the text that `endingAt` gives for its position. A name with no
 * ending is left out. The names are copied within one buffer, so that no string is made for any. The
 * result is good only until the next call.
 */
export function joinNames(
  { json, starts }: NameList,
  endingAt: (at: number) => Uint8Array | undefined,
): Buffer {
  const count = starts.length - 1;
  let room = json.length;
  for (let at = 0; at < count; at++) room += endingAt(at)?.length ?? 0;
  const size = room + json.length;
  const bytes = size <= workspace.length ? workspace : Buffer.allocUnsafe(size);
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
