import { holdsCentre, type Box, type Extent } from '../../support/box.js';
import { carried, type CameraMotion } from '../associate/observation.js';

/** A place where the proposer, or the caller's detector, has seen an object. */
export interface Proposal {
  box: Box;
  /** Its share of the probability that a cell at its place would have. */
  weight: number;
  /** Frames since it was proposed. */
  age: number;
  /** Frames since a crop examined it. */
  waited: number;
  /** Whether it was first proposed just as the target vanished, and so was there before. */
  bystander: boolean;
}

/** How far a search has come. */
export interface Coverage {
  /** Of the grid over the frame, each of whose cells takes one crop or one tile. */
  columns: number;
  /** For each cell: the frames since it was examined, and how often it was. */
  waited: number[];
  visits: number[];
  proposals: Proposal[];
}

export const NO_COVERAGE: Coverage = { columns: 0, waited: [], visits: [], proposals: [] };
/** Frames for which whatever has never been examined counts as having waited. */
export const LONG_WAIT = 20;
const MOST_CELLS_A_SIDE = 64;

/** The fewest cells of at most a `pitch` that cover a frame, and a copy of the coverage that fits them. */
export function gridOver(frame: Extent, pitch: number, before: Coverage) {
  const [columns, rows] = [frame.width, frame.height].map((side) =>
    Math.min(Math.ceil(side / pitch - 1e-6), MOST_CELLS_A_SIDE),
  );
  const [width, height] = [frame.width / columns, frame.height / rows];
  const cells = Array.from({ length: columns * rows }, (_, i): Box => {
    return { x: (i % columns) * width, y: Math.floor(i / columns) * height, width, height };
  });
  const same = before.columns === columns && before.waited.length === cells.length;
  const waited = cells.map((_, i) => (same ? before.waited[i] : LONG_WAIT + cells.length));
  const visits = cells.map((_, i) => (same ? before.visits[i] : 0));
  return { cells, coverage: { ...before, columns, waited, visits } };
}

/** The coverage one frame later. Proposals go with the scene, until they leave it or are stale. */
export function advanced(coverage: Coverage, camera: CameraMotion, frame: Extent): Coverage {
  const proposals = coverage.proposals.map(({ box, weight, age, waited, bystander }) => {
    return { box: carried(box, camera), weight, age: age + 1, waited: waited + 1, bystander };
  });
  const whole = { x: 0, y: 0, width: frame.width, height: frame.height };
  return {
    ...coverage,
    waited: coverage.waited.map((frames) => frames + 1),
    proposals: proposals.filter(({ box, age }) => age < 2 * LONG_WAIT && holdsCentre(whole, box)),
  };
}

/** Without all that came of earlier frames than the last. */
export function restarted({ columns, waited, proposals }: Coverage): Coverage {
  return {
    columns,
    waited: waited.map((frames) => frames && LONG_WAIT + waited.length),
    visits: waited.map((frames) => (frames === 0 ? 1 : 0)),
    proposals: proposals.filter(({ age }) => age === 0),
  };
}
