import type { TrackerSettings } from '../model/index.js';
import {
  boxAround,
  centreOf,
  clamp,
  hull,
  overlap,
  shifted,
  sizeOf,
  travelBetween,
  type Box,
} from '../support/box.js';
import type { Choice } from './choice.js';
import { cosine } from './gallery.js';
import { leaning } from './rivals.js';
import { CLEAR_LEAD, type Look, type Sighting } from './sight.js';
import type { Rival } from './state.js';

/** Boxes touch if they overlap when this much larger. */
const MARGIN = 1.3;
/** Two boxes that overlap less than this, and are not this much too large, are of one object each. */
const [APART, SWOLLEN] = [0.3, 1.3];
/** Log-odds for each target size by which a pair's layout is off, and for each unit of resemblance. */
const [LAYOUT, LOOKS] = [2, 20];
/** With a steady camera, the share of a merged box's surprise that is believed in each frame. */
const STEADY_GAIN = 0.08;
/** An inferred box is claimed only while it overlaps what is seen by this much. */
const COVERED = 0.2;

function grown(box: Box): Box {
  return boxAround(centreOf(box), MARGIN * box.width, MARGIN * box.height);
}

/** The rival that touches the target's box the most, if any does. */
export function neighbourOf(rivals: Rival[], box: Box): Rival | undefined {
  const contact = (rival: Rival): number => overlap(grown(rival.box), grown(box));
  return rivals
    .filter((rival) => contact(rival) > 0)
    .sort((a, b) => contact(b) - contact(a))
    .at(0);
}

/** A box, moved the least that puts it within another. */
function within(box: Box, outer: Box): Box {
  const fit = (at: number, length: number, from: number, room: number): number =>
    room < length ? from + (room - length) / 2 : clamp(at, from, from + room - length);
  const x = fit(box.x, box.width, outer.x, outer.width);
  return { ...box, x, y: fit(box.y, box.height, outer.y, outer.height) };
}

/**
 * Chooses while the target touches a rival. As long as the two show as one object, each keeps its
 * size and its course. When they show as two, their layout and their signatures say which is which.
 * Nothing if neither shows.
 */
export async function cross(
  look: Look,
  expected: Box,
  rival: Rival,
  steady: boolean,
  needs: TrackerSettings['needs'],
): Promise<Choice | undefined> {
  const both = hull(expected, rival.box);
  const [first] = look.found
    .filter(({ box }) => overlap(box, both) > 0)
    .sort((a, b) => b.likeness - a.likeness);
  if (!first || first.likeness < needs.claim) return undefined;
  const explanation = [both, expected, rival.box].reduce((best, next) =>
    overlap(next, first.box) > overlap(best, first.box) ? next : best,
  );
  const surprise = travelBetween(explanation, first.box);
  const isPair = (pair: Sighting[]): boolean =>
    pair.length === 2 &&
    overlap(pair[0].box, pair[1].box) < APART &&
    pair.every(
      ({ likeness, box }) =>
        likeness >= needs.claim &&
        sizeOf(box) < SWOLLEN * Math.max(sizeOf(expected), sizeOf(rival.box)),
    );
  const pair = isPair(look.found)
    ? look.found
    : [await look.at(shifted(expected, surprise)), await look.at(shifted(rival.box, surprise))];

  if (isPair(pair)) {
    const layout = travelBetween(expected, rival.box);
    const merit = ([own, other]: Sighting[]): number => {
      const { x, y } = travelBetween(own.box, other.box);
      const error = Math.hypot(x - layout.x, y - layout.y) / sizeOf(expected);
      return LOOKS * (own.resemblance + cosine(other.signature, rival.signature)) - LAYOUT * error;
    };
    const lead = merit(pair) - merit(pair.toReversed());
    const [target, seen] = lead >= 0 ? pair : pair.toReversed();
    const touching = overlap(target.box, seen.box) > 0 ? 'touching' : 'beside';
    const view = Math.abs(lead) < CLEAR_LEAD ? 'rivalled' : touching;
    return { target, evidence: target.likeness, view, others: [{ seen, rival }] };
  }

  const swollen = sizeOf(first.box) > SWOLLEN * sizeOf(expected) && explanation !== rival.box;
  const looks = swollen ? 0 : leaning(first, rival);
  const placed = !swollen && overlap(first.box, expected) > overlap(first.box, rival.box) + APART;
  if (looks > 0 || (placed && looks === 0)) {
    return { target: first, evidence: first.likeness, view: 'touching', others: [] };
  }

  rival.cleared = false;
  const others = looks < 0 ? [{ seen: first, rival }] : [];
  const alone = looks < 0 || (explanation === rival.box && overlap(expected, rival.box) < APART);
  let box = shifted(expected, surprise, alone ? 0 : steady ? STEADY_GAIN : 1);
  if (swollen) box = within(box, first.box);
  const view = overlap(box, first.box) > COVERED ? 'merged' : 'rivalled';
  return { target: { ...first, box }, evidence: first.likeness, view, others };
}
