import type { Network } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { boxAround, centreOf, clamp, holdsCentre, sizeOf, type Box } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import type { Belief } from '../associate/belief.js';
import { cosine } from '../associate/observation.js';
import { coloursOf } from '../observe/colours.js';
import type { Detection } from '../observe/detections.js';
import { compensated } from '../observe/exposure.js';
import { Patch } from '../observe/patch.js';
import { objectsInTile, TILE } from '../observe/tiles.js';
import { SETTINGS } from '../settings.js';
import { searchTile } from '../tile-shapes.js';
import { boxesWithColours } from './back-projection.js';
import { gridOver, NO_COVERAGE, type Coverage } from './coverage.js';
import { blindProposal, FAINTEST, proposalsOf, withProposals } from './proposals.js';
import { likeliestPlace, MOST_CROPS, schedule } from './schedule.js';

/** All as of this frame. */
export interface Situation {
  belief: Belief;
  coverage: Coverage;
  frames: number;
  exposure: number;
  /** The caller's. */
  detections: readonly Detection[];
}

/** Pixels of a tile: the least size at which the proposer is shown a target, and one that is ample. */
const [LEAST_SHOWN, AMPLE] = [10, 32];
/** The proposer was trained on no picture that was enlarged much more than this. */
const MOST_ZOOM = 1.5;
/** The proposals that are tried as a crop's centre. */
const MOST_CENTRES = 12;
/** What a search finds in this many cells was there when the target vanished, and is a bystander. */
const FIRST_CELLS = 6;

/** The frame's pixels in a tile's side: those of a quarter of the frame, if that suits the target. */
function tileExtent(size: number, side: number, { width, height }: HeldFrame): number {
  const quarter = Math.sqrt(width * height) / 2;
  const suited = clamp(quarter, (side * size) / AMPLE, (side * size) / LEAST_SHOWN);
  return Math.max(suited, side / MOST_ZOOM);
}

function largestAt(values: number[]): number {
  return values.reduce((best, value, i) => (value > values[best] ? i : best), 0);
}

/** The places in a cell that the proposer, or the target's colours, point to. */
async function detectIn(
  network: Network,
  frame: HeldFrame,
  cell: Box,
  { belief, exposure }: Situation,
): Promise<Detection[]> {
  const [tile, { mean, size }] = [searchTile(network), belief.gallery];
  // Tiles need not overlap, since a part of an object is proposed too.
  const side = Math.max(cell.width, cell.height);
  const square = boxAround(centreOf(cell), side, side);
  const running = tile ? objectsInTile(network, frame, { ...tile, square }, FAINTEST) : [];
  const picture = compensated(frame, exposure);
  const coloured = mean.colours ? boxesWithColours(picture, cell, size, mean.colours) : [];
  const objects: Detection[] = await running;
  const isNew = ({ box }: Detection): boolean => !objects.some((one) => holdsCentre(box, one.box));
  return [...objects, ...coloured.filter(isNew)];
}

/**
 * The boxes around which to crop a frame, the likeliest first. A search takes one cell of a grid in each
 * frame, and crops around the best of the places that the cells have proposed. A cell's turn comes as
 * often as the square root of its probability, which finds a target soonest on average.
 */
export async function search(
  network: Network,
  frame: HeldFrame,
  situation: Situation,
): Promise<{ places: Box[]; coverage: Coverage }> {
  const { belief, coverage: before, frames, exposure, detections } = situation;
  const regionOf = (box: Box): Box => Patch.around(box, network.config.tracker).core;
  const plan = schedule(belief, frame, regionOf);
  if (!plan.searches) {
    const coverage = plan.anywhere > SETTINGS.leastProbability ? before : NO_COVERAGE;
    return { places: plan.places, coverage };
  }

  const { gallery } = belief;
  const pitch = tileExtent(
    sizeOf(belief.hidden.motion.box),
    searchTile(network)?.side ?? TILE,
    frame,
  );
  const { cells, coverage } = gridOver(frame, pitch, before);
  const [{ width, height }] = cells;
  const urgencyAt = (box: Box): number =>
    Math.sqrt(plan.unexamined(boxAround(centreOf(box), width, height)));
  const { colours } = gallery.mean;
  const picture = compensated(frame, exposure);
  const colourCosine = (box: Box): number =>
    colours ? cosine(colours, coloursOf(picture, box)) : 1;
  if (detections.length > 0) {
    const given = proposalsOf(detections, cells.length, gallery, colourCosine);
    coverage.proposals = withProposals(coverage.proposals, given, () => false);
  }

  const isIn = (regions: Box[], box: Box): boolean => regions.some((one) => holdsCentre(one, box));
  // The last of the frame's crops goes to the hypotheses and to the proposals in turn.
  const room = plan.urgent ? MOST_CROPS : 1;
  const kept = plan.places.slice(0, frames % 2 === 0 ? room - 1 : room);
  if (kept.length === MOST_CROPS) return { places: kept, coverage };
  const planned = kept.map(regionOf);
  /** The proposal around which a crop is worth most, with all others that it would show. */
  const bestProposal = (): { box?: Box; turn: number } => {
    const open = coverage.proposals
      .filter(({ box }) => !isIn(planned, box))
      .map(({ box, weight, waited }) => ({ box, turn: (urgencyAt(box) * weight * waited) / 2 }))
      .sort((a, b) => b.turn - a.turn);
    const turns = open.slice(0, MOST_CENTRES).map(({ box }) => {
      const region = regionOf(boxAround(centreOf(box), gallery.size.width, gallery.size.height));
      return sum(open.map((one) => (holdsCentre(region, one.box) ? one.turn : 0)));
    });
    const best = largestAt(turns);
    return { box: open.at(best)?.box, turn: turns.at(best) ?? 0 };
  };

  const turns = cells.map((cell, i) => urgencyAt(cell) * coverage.waited[i]);
  const next = largestAt(turns);
  // A frame that crops twice takes no cell.
  const cropsTwice = plan.urgent && kept.length > 0 && bestProposal().turn > turns[next];
  if (!cropsTwice) {
    const found = await detectIn(network, frame, cells[next], situation);
    const blind = blindProposal(cells[next], coverage.visits[next]++, gallery.size);
    const bystander = sum(coverage.visits) <= FIRST_CELLS;
    const fresh = [...proposalsOf(found, 1, gallery, colourCosine, bystander), blind];
    const isRenewed = (box: Box): boolean => holdsCentre(cells[next], box);
    coverage.proposals = withProposals(coverage.proposals, fresh, isRenewed);
    coverage.waited[next] = 0;
  }
  const { box = likeliestPlace(belief, frame) } = bestProposal();
  const places = cropsTwice || kept.length === 0 ? [...kept, box] : kept;
  const examined = places.map(regionOf);
  const proposals = coverage.proposals.map((one) =>
    isIn(examined, one.box) ? { ...one, waited: 0 } : one,
  );
  return { places, coverage: { ...coverage, proposals } };
}
