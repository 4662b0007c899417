import { once } from 'node:events';
import http from 'node:http';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { compileNodeSelector } from '../../src/placement/selector.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { node, pod } from '../support/objects.ts';
import { cleanUp, until } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import { startScheduler } from '../support/scheduler.ts';

const programs = findPrograms(CONTROL_PLANE);

const KEYS = ['disk', 'example.com/cores', 'constructor'];
const VALUES = [
  'ssd',
  '',
  '0',
  '8',
  '010',
  '1e1',
  '9007199254740993',
  '9007199254740992',
  '9223372036854775808',
];
const NAMES = Array.from({ length: 40 }, (_, at) => `n${at}`);

const [key, value] = [fc.constantFrom(...KEYS), fc.constantFrom(...VALUES)];
const expression = fc.oneof(
  fc.record({
    key,
    operator: fc.constantFrom('In', 'NotIn'),
    values: fc.array(value, { minLength: 1, maxLength: 3 }),
  }),
  fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  fc.record({ key, operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(value) }),
);
const field = fc.record({
  key: fc.constant('metadata.name'),
  operator: fc.constantFrom('In', 'NotIn'),
  values: fc.tuple(fc.constantFrom(...NAMES)),
});
const term = fc.record({
  matchExpressions: fc.array(expression, { maxLength: 2 }),
  matchFields: fc.array(field, { maxLength: 1 }),
});

describe.skipIf(!programs)('NodeSelector matching', () => {
  afterAll(cleanUp);

  it('agrees with the real scheduler on 400 generated selectors', async () => {
    // An extender is offered exactly the nodes that pass the scheduler's own matching.
    const offered = new Map();
    const recorder = http.createServer(async (request, response) => {
      const { Pod, NodeNames } = JSON.parse(Buffer.concat(await request.toArray()));
      offered.set(Pod.metadata.name, NodeNames);
      response.end('{}');
    });
    await once(recorder.listen(0, '127.0.0.1').unref(), 'listening');
    const plane = await startControlPlane(programs, { crds: [] });
    const labelSets = fc.sample(fc.dictionary(key, value), NAMES.length);
    const nodes = await plane.kube.create(NAMES.map((name, at) => node(name, { labels: labelSets[at] })));
    const extenders = [
      {
        urlPrefix: `http://127.0.0.1:${recorder.address().port}`,
        filterVerb: 'filter',
        nodeCacheCapable: true,
      },
    ];
    await startScheduler(plane, { extenders });

    const selectors = fc.sample(fc.array(term, { minLength: 1, maxLength: 3 }), 400);
    const specOf = (nodeSelectorTerms) => ({
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    });
    await plane.kube.create(selectors.map((terms, at) => pod(`p${at}`, { spec: specOf(terms) })));
    await until(async () => (await plane.kube.list('Pod')).every(({ status }) => status.conditions));

    for (const [at, terms] of selectors.entries()) {
      const ours = nodes
        .map(({ metadata }) => metadata)
        .filter(compileNodeSelector(terms))
        .map(({ name }) => name);
      expect(ours.sort(), JSON.stringify(terms)).toEqual((offered.get(`p${at}`) ?? []).sort());
    }
    expect(offered.size).toBeGreaterThan(200);
    expect(offered.size).toBeLessThan(400);
  });
});
