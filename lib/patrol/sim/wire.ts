import type { Transport } from '../mavlink/transport.js';

/** Two transports joined in memory, which deliver in the same order every time. */
export function wire(): [Transport, Transport] {
  const end = (other: 0 | 1): Transport => ({
    send: (bytes) => queueMicrotask(() => ends[other].newReader?.()(bytes)),
    close: () => Promise.resolve(),
  });
  const ends: [Transport, Transport] = [end(1), end(0)];
  return ends;
}
