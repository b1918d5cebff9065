import type { Run, Step } from '../metrics/run.js';
import { type Annotation, isOnTarget, visibleBox } from '../sequence.js';

/** Frames on end, counted from the sequence's first, on which a run was wrong in one way. */
export interface Failure {
  kind: 'off target' | 'not held' | 'reset';
  first: number;
  last: number;
}

function kindOf(sequence: Annotation, frame: number, step: Step): Failure['kind'] | undefined {
  const { box, status, event } = step;
  if (event) return event === 'failure' ? 'reset' : undefined;
  const visible = visibleBox(sequence, frame);
  // A tracker that gives no status is taken to claim its box whenever there is a target.
  const claimed = status ? status === 'tracking' : visible && box;
  if (claimed) return isOnTarget(sequence, frame, box) ? undefined : 'off target';
  return visible && 'not held';
}

export function failuresOf(sequence: Annotation, { start = 0, steps }: Run): Failure[] {
  const failures: Failure[] = [];
  for (const [i, step] of steps.entries()) {
    const frame = start + i;
    const kind = kindOf(sequence, frame, step);
    const latest = failures.at(-1);
    if (latest && latest.kind === kind && latest.last === frame - 1) latest.last = frame;
    else if (kind) failures.push({ kind, first: frame, last: frame });
  }
  return failures;
}
