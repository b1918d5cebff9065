import { HEAD_STRIDES, type Head, type Network } from '../../model/index.js';
import type { HeldFrame, RuntimeCommand } from '../../runtime/index.js';
import { boxAround, centreOf, mixBoxes, overlap, sizeOf, type Box } from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import { mergeVotes, votesOf, type Detection } from './detections.js';

type Found = Required<Detection>;

/** Pixels of a mosaic: the side of each object's cell, and the size at which that shows it. */
const CELL = 48;
const SHOWN = 18;
const MOST_ZOOM = 2.5;
const LEAST_VOTE = 0.025;

/** The heads that detect each object again, and their weights against the first detection. A mirrored view differs more from that. */
const VERIFIERS = [
  { head: 'detector', mirrored: false, weight: 1 },
  { head: 'proposer', mirrored: true, weight: 0.5 },
] as const;

/** What a head makes of each object, if anything, in one mosaic of `side` pixels. */
async function redetect(
  network: Network,
  frame: HeldFrame,
  objects: Found[],
  { head, side, mirrored }: { head: Head; side: number; mirrored: boolean },
): Promise<(Found | undefined)[]> {
  const { tensors, binding } = await network.tile({ head, side });
  const columns = side / CELL;
  // Spare cells repeat the first, so that nothing of an earlier run shows.
  const cells = Array.from({ length: columns ** 2 }, (_, i) => {
    const { box } = objects.at(i) ?? objects[0];
    const down = Math.max(sizeOf(box) / SHOWN, 1 / MOST_ZOOM);
    const across = mirrored ? -down : down;
    const { x, y } = centreOf(box);
    const affine = [across, 0, x - (across * CELL) / 2, 0, down, y - (down * CELL) / 2] as const;
    return { affine, into: { side, x: (i % columns) * CELL, y: Math.floor(i / columns) * CELL } };
  });
  const [kinds, sides] = await network.runtime.submit([
    ...cells.map((cell): RuntimeCommand => {
      return { op: 'crop', frame, to: tensors.patch, side: CELL, ...cell };
    }),
    { op: 'run', binding },
    { op: 'read', from: tensors.kinds },
    { op: 'read', from: tensors.sides },
  ]);
  const votes = votesOf(kinds, sides, HEAD_STRIDES[head], LEAST_VOTE);
  return objects.map(({ box, kind }, i) => {
    const { affine, into } = cells[i];
    const [across, , left, , down, top] = affine;
    const inFrame = (own: Box): Box => {
      const { x, y } = centreOf(own);
      const centre = { x: left + across * (x - into.x), y: top + down * (y - into.y) };
      return boxAround(centre, down * own.width, down * own.height);
    };
    const agreeing = votes
      .filter((vote) => vote.kind === kind && Math.abs(vote.box.y - into.y) < CELL)
      .map((vote) => ({ ...vote, box: inFrame(vote.box) }))
      .filter((vote) => overlap(vote.box, box) > SETTINGS.sameObject);
    return mergeVotes(agreeing).at(0);
  });
}

/**
 * Small objects, after the model's heads have detected each again in mosaics of `side` pixels. A
 * score is the weighted mean of all detections, and a box the mean of those that saw the object.
 */
export async function verified(
  network: Network,
  frame: HeldFrame,
  objects: Found[],
  side: number,
): Promise<Found[]> {
  const results = objects.map((one) => ({ ...one, boxes: 1, weight: 1 }));
  const batch = (side / CELL) ** 2;
  for (const { weight, ...verifier } of VERIFIERS.filter(({ head }) =>
    network.heads.includes(head),
  )) {
    for (let first = 0; first < objects.length; first += batch) {
      const some = objects.slice(first, first + batch);
      for (const [i, seen] of (
        await redetect(network, frame, some, { ...verifier, side })
      ).entries()) {
        const result = results[first + i];
        result.weight += weight;
        result.score += (((seen?.score ?? 0) - result.score) * weight) / result.weight;
        if (seen) result.box = mixBoxes(result.box, seen.box, 1 / ++result.boxes);
      }
    }
  }
  return results.map(({ box, kind, score }) => ({ box, kind, score }));
}
