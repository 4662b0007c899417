import { createCstor } from './cstor/system.ts';
import { createFluid } from './fluid/system.ts';
import { createLonghorn } from './longhorn/system.ts';
import { createNdm } from './ndm/system.ts';
import { createStorageOs } from './storageos/system.ts';
import type { CreateSystem } from './system.ts';

export const SYSTEMS: readonly CreateSystem[] = [
  createFluid,
  createCstor,
  createNdm,
  createStorageOs,
  createLonghorn,
];
