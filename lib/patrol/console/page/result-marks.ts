import type { PictureLabel } from '../protocol.js';
import { COLOURS, type Mark } from './viewer/marks.js';

/** The target's box, and those of the other objects that may be the target. */
export function marksOf({ result }: PictureLabel): Mark[] {
  if (!result) return [];
  const { box, status, confidence, alternatives = [] } = result;
  const others = alternatives.map(({ box, probability }) => ({
    box,
    colour: COLOURS.other,
    label: probability.toFixed(2),
    below: true,
    choosable: true,
  }));
  const own = {
    box,
    colour: COLOURS[status],
    label: `${status} ${confidence.toFixed(2)}`,
    dashed: status === 'lost',
    // Otherwise a tap on it would go to an alternative beside it. A lost box is only a guess.
    choosable: others.length > 0 && status !== 'lost',
  };
  return [...others, own];
}
