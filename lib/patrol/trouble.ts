import { messageOf } from '../support/errors.js';
import type { Patrol } from './patrol.js';

export interface Trouble {
  onError(error: unknown): void;
  onRecovered(): void;
}

/** Says once that something cannot be done, and shows it in the state while that lasts. */
export function troubleWith(what: string, patrol: Patrol, say: (line: string) => void): Trouble {
  let failing = false;
  return {
    onError(error) {
      const text = `cannot ${what}: ${messageOf(error)}`;
      if (!failing) say(`warning: ${text}`);
      failing = true;
      patrol.warn(what, text);
    },
    onRecovered() {
      failing = false;
      patrol.warn(what);
    },
  };
}
