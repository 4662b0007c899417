import { caches } from './caches.ts';
import { health } from './health.ts';
import { locality } from './locality.ts';
import { volumes } from './volumes.ts';

export const DASHBOARDS = { caches, locality, volumes, health };
