/**
 * A call about 5,000 nodes moves a megabyte. Allocating that anew each time costs page faults, and makes V8
 * collect the whole heap every few dozen calls, so buffers of that size are used again.
 */

import { MessageChannel } from 'node:worker_threads';

const POOLED_BYTES = { least: 16 * 1024, most: 1024 * 1024 };
const MAX_SPARE = 4;

const spare: Buffer[] = [];
const lent = new WeakMap<Buffer, Buffer>();

/** `Buffer.concat`, into memory that `recycle` can take back. */
export function concat(pieces: readonly Buffer[]): Buffer {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  if (length < POOLED_BYTES.least || length > POOLED_BYTES.most) return Buffer.concat(pieces, length);
  const whole = spare.pop() ?? Buffer.allocUnsafeSlow(POOLED_BYTES.most);
  let at = 0;
  for (const piece of pieces) at += piece.copy(whole, at);
  const joined = whole.subarray(0, length);
  lent.set(joined, whole);
  return joined;
}

/** Nothing may read the buffer afterwards. Not calling this is safe. */
export function recycle(buffer: Buffer): void {
  const whole = lent.get(buffer);
  if (whole && lent.delete(buffer) && spare.length < MAX_SPARE) spare.push(whole);
}

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees the large chunks that Node's HTTP parser made for a body, which must not be read again. Moving them
 * to a closed port is how Node 20 spells `ArrayBuffer.prototype.transfer(0)`.
 */
export function discard(chunks: readonly Buffer[]): void {
  const owned = chunks.filter(
    ({ length, buffer }) => length >= POOLED_BYTES.least && length === buffer.byteLength,
  );
  if (owned.length > 0)
    nowhere.postMessage(
      undefined,
      owned.map(({ buffer }) => buffer as ArrayBuffer),
    );
}
