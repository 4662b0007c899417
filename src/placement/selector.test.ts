import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileNodeSelector } from './selector.ts';

// test/cluster/selectors.test.ts compares valid selectors with the real scheduler. A Dataset can also hold these.
const NODE = { name: 'n1', labels: { cores: '8' } };

it.each([
  { key: 'cores', operator: 'Equals', values: ['8'] },
  { key: 'cores', operator: 'NotIn', values: [] },
  { key: 'cores', operator: 'Exists', values: ['8'] },
  { key: 'cores', operator: 'Gt', values: ['1', '2'] },
  { key: 'cores', operator: 'Gt', values: ['-1'] },
  { key: 'cores', operator: 'In', values: ['8', 'not a label'] },
  { key: 'not a key', operator: 'DoesNotExist' },
])('fails only its own term for the invalid $key $operator $values', (requirement) => {
  const invalid = { matchExpressions: [requirement] };
  expect(compileNodeSelector([invalid])(NODE)).toBe(false);
  expect(
    compileNodeSelector([invalid, { matchExpressions: [{ key: 'cores', operator: 'Exists' }] }])(NODE),
  ).toBe(true);
});

it('never finds a label that a node lacks', () => {
  const key = fc.oneof(fc.string(), fc.constantFrom('constructor', 'toString', '__proto__'));
  fc.assert(
    fc.property(
      key,
      fc.constantFrom('In', 'Exists', 'Gt', 'Lt'),
      fc.array(fc.string(), { maxLength: 2 }),
      (name, operator, values) => {
        expect(
          compileNodeSelector([{ matchExpressions: [{ key: name, operator, values }] }])({
            name: 'n1',
            labels: {},
          }),
        ).toBe(false);
      },
    ),
  );
});
