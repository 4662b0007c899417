import type { RequestListener } from 'node:http';

/** The scheduler asks for scores within milliseconds, or never, if the filter left it one node or none. */
const SCORES_DUE_MS = 1000;
const FILTER_PATHS = new Set<string | undefined>(['/filter', '/shortlist']);

export interface Cycles {
  readonly listener: RequestListener;
  /** Resolves once the pod that is being scheduled has had its last answer. */
  betweenPods(): Promise<void>;
}

/**
 * A pod takes two calls. The scheduler retries it if the first fails, but binds it without our scores if the
 * second does, so we must not stop between them.
 */
export function followCycles(extender: RequestListener): Cycles {
  let midPod = false;
  let onBetweenPods: (() => void) | undefined;
  // Only now is the connection idle. Were it left open, it would carry the next pod's first call.
  const endCycle = (): void => {
    midPod = false;
    onBetweenPods?.();
  };
  return {
    listener(request, response) {
      if (FILTER_PATHS.has(request.url)) midPod = true;
      else if (request.url === '/prioritize') response.on('finish', endCycle);
      extender(request, response);
    },
    betweenPods: () =>
      new Promise((resolve) => {
        onBetweenPods = resolve;
        if (midPod) setTimeout(resolve, SCORES_DUE_MS);
        else resolve();
      }),
  };
}
