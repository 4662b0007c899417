import fc from 'fast-check';
import { expect, it } from 'vitest';
import { splitNameList, toNameList } from './name-list.ts';

function agreesWithJsonParse(text) {
  const split = splitNameList(Buffer.from(text));
  if (!split) return false;
  expect({ ...split.rest, NodeNames: split.list.names }).toEqual(JSON.parse(text));
  expect(split.list).toEqual(toNameList(split.list.names));
  return true;
}

const plainNames = fc.array(fc.stringMatching(/^[a-z0-9][-.a-z0-9]{0,40}$/), { minLength: 1 });

it("reads every request in the scheduler's form", () => {
  fc.assert(
    fc.property(fc.jsonValue(), plainNames, fc.constantFrom('', '\n'), (Pod, NodeNames, ending) =>
      agreesWithJsonParse(JSON.stringify({ Pod, Nodes: null, NodeNames }) + ending),
    ),
  );
});

it('agrees with JSON.parse, or declines, on bodies that are nearly in that form', () => {
  const piece = fc.constantFrom(
    '"',
    ',',
    '","',
    '\\',
    '\\"',
    ']',
    '}',
    '{',
    '[',
    ' ',
    '\n',
    '\f',
    '\u00a0',
    'é',
    '',
    ',"NodeNames":["x"]',
    '"]}',
    '\\u0041',
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), piece), { minLength: 1, maxLength: 2 });
  let read = 0;
  fc.assert(
    fc.property(plainNames, edits, (NodeNames, changes) => {
      const edit = (text, [at, removed, added]) =>
        text.slice(0, at % (text.length + 1)) + added + text.slice((at % (text.length + 1)) + removed);
      read += Number(
        agreesWithJsonParse(
          changes.reduce(edit, JSON.stringify({ Pod: { a: 'b' }, NodeNames: NodeNames.slice(0, 3) })),
        ),
      );
    }),
    { numRuns: 20_000 },
  );
  expect(read).toBeGreaterThan(100);
});

it.each([
  '{,"NodeNames":["a"]}',
  '{"Pod":{"a":1,"NodeNames":["a"]}',
  '[{"a":1,"NodeNames":["a"]}',
  '{"a":1,"NodeNames":["a"]}\f',
])('declines %j', (text) => expect(splitNameList(Buffer.from(text))).toBeUndefined());

it('tells apart names that share a prefix, in any order, through more names than it remembers', () => {
  for (let batch = 0; batch < 8; batch++) {
    const NodeNames = Array.from(
      { length: 40_000 },
      (_, at) => `${'n'.repeat(at % 9)}${(at * 7 + batch * 100_003) % 300_007}`,
    );
    for (const names of [NodeNames, NodeNames.toReversed()]) {
      expect(
        splitNameList(Buffer.from(JSON.stringify({ Pod: {}, NodeNames: names }))).list.names.join(),
      ).toBe(names.join());
    }
  }
});
