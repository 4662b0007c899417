import { expect, it } from 'vitest';
import { indexOf, kept } from '../../../test/support/in-memory.ts';
import { claim, node, pod, storageClass } from '../../../test/support/objects.ts';
import { longhornReplica, longhornVolume } from '../../../test/support/volume-objects.ts';

const ANY = ['a', 'b', 'down'];
const replica = (nodeName, spec) => longhornReplica('db', nodeName, spec);
const blank = longhornVolume('db', { status: { actualSize: 0 } });

it.each([
  ['healthy replicas of a detached volume', [longhornVolume('db'), replica('a'), replica('b')], ['a', 'b']],
  ['a failed replica', [longhornVolume('db'), replica('a'), replica('b', { failedAt: 'then' })], ['a']],
  ['a rebuilding replica', [blank, replica('a'), replica('b', { healthyAt: '' })], ['a']],
  ['only a rebuilding replica', [longhornVolume('db'), replica('b', { healthyAt: '' })], []],
  ['an inactive replica', [longhornVolume('db'), replica('a'), replica('b', { active: false })], ['a']],
  ['a replica on a node that is down', [longhornVolume('db'), replica('a'), replica('down')], ['a']],
  ['a volume that has never been attached', [blank, replica('b', { healthyAt: '' })], ['b']],
  ['a new volume whose replicas have no node', [blank, replica('', { healthyAt: '' })], ANY],
  ['a volume shared over NFS', [longhornVolume('db', { spec: { accessMode: 'rwx' } }), replica('a')], ANY],
  ['an unbound claim', [storageClass('lh', 'driver.longhorn.io'), claim('db', { className: 'lh' })], ANY],
])('required, with %s', async (_name, objects, nodes) => {
  const index = indexOf([node('a'), node('b'), node('down', { ready: false }), objects]);
  expect(await kept(index, pod('db', { claims: ['db'], locality: 'required' }))).toEqual(nodes);
});
