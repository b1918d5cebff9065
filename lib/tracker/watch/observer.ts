import type { LimitFunction } from 'p-limit';
import { DENSE_STRIDE, DESCRIBED, type Network } from '../../model/index.js';
import type { HeldFrame, RuntimeCommand } from '../../runtime/index.js';
import { centreOf, clipped, sizeOf, type Box } from '../../support/box.js';
import type { Descriptor, Observation } from '../associate/observation.js';
import { boxHeadOf, type BoxHead } from '../observe/box-head.js';
import { mergeVotes, votesOf, type Detection } from '../observe/detections.js';
import { Patch } from '../observe/patch.js';
import { detectInTile, isCut, TILE } from '../observe/tiles.js';
import { SETTINGS } from '../settings.js';
import type { WatchCrop } from './plan.js';
import { WATCH } from './settings.js';
import { observationOf } from './track.js';

/** Pixels of a crop within which a box touches its square's edge. */
const RIM = 2;

/** For each square of a crop, the map between the frame and the whole crop. */
function patchesOf({ side, squares }: WatchCrop, cropSide: number): Patch[] {
  return squares.map((square, i) => {
    const scale = square.width / side;
    const x = square.x + scale * (cropSide / 2 - (i % 2) * side);
    const y = square.y + scale * (cropSide / 2 - (i >> 1) * side);
    return new Patch({ x, y }, scale, cropSide);
  });
}

/** All that a watcher asks of the network. Boxes are in the frame's pixels. */
export class Observer {
  readonly cropSide: number;
  readonly #head: BoxHead;

  /** `turn` runs a job while nothing else uses the network's shared tensors. */
  constructor(
    private readonly network: Network,
    private readonly turn: LimitFunction,
  ) {
    this.cropSide = network.config.tracker.patchSize;
    this.#head = boxHeadOf(network);
  }

  /** A model without a detector has no textures. */
  get describes(): boolean {
    return this.network.heads.includes('detector');
  }

  /** Places in a square that may hold an object, by the cheapest network that the model has. */
  propose(frame: HeldFrame, square: Box): Promise<Detection[]> {
    const head = this.network.heads.includes('proposer') ? 'proposer' : 'detector';
    return detectInTile(this.network, frame, { head, side: TILE, square }, WATCH.leastProposal);
  }

  /** The objects that are whole in a crop. */
  detect(frame: HeldFrame, crop: WatchCrop): Promise<Observation[]> {
    const { runtime, run, tensors } = this.network;
    const patches = patchesOf(crop, this.cropSide);
    return this.turn(async () => {
      const [kinds, sides] = await runtime.submit([
        ...this.#draw(frame, crop),
        run.features,
        { op: 'read', from: tensors.kinds },
        { op: 'read', from: tensors.sides },
      ]);
      const detections = mergeVotes(votesOf(kinds, sides, DENSE_STRIDE, SETTINGS.leastObject));
      const whole = detections.flatMap((own) => {
        const { x, y } = centreOf(own.box);
        const cell = Math.floor(x / crop.side) + 2 * Math.floor(y / crop.side);
        const square = crop.squares[cell] as Box | undefined;
        if (!square) return [];
        const box = clipped(patches[cell].boxInFrame(own.box), frame);
        const cut = isCut(box, square, frame, RIM * patches[cell].scale);
        return cut || sizeOf(box) === 0 ? [] : [{ own, box }];
      });
      const descriptors = await this.#describe(whole.map(({ own }) => own.box));
      return whole.map(({ own, box }, i) => observationOf({ ...own, box }, descriptors[i]));
    });
  }

  /** The descriptors of a crop's boxes. */
  describe(frame: HeldFrame, crop: WatchCrop): Promise<Descriptor[]> {
    const { runtime, run } = this.network;
    const patches = patchesOf(crop, this.cropSide);
    return this.turn(async () => {
      await runtime.submit([...this.#draw(frame, crop), run.features]);
      return this.#describe(
        crop.boxes.flatMap((own, i) => own.map((box) => patches[i].boxInPatch(box))),
      );
    });
  }

  async #describe(boxes: Box[]): Promise<Descriptor[]> {
    const batches = Array.from({ length: Math.ceil(boxes.length / DESCRIBED) }, (_, i) =>
      this.#head.describe(boxes.slice(i * DESCRIBED, (i + 1) * DESCRIBED)),
    );
    return (await Promise.all(batches)).flat();
  }

  /** The commands that put a crop into the network's input. A mosaic's spare cells repeat the first. */
  #draw(frame: HeldFrame, { side, squares }: WatchCrop): RuntimeCommand[] {
    return Array.from({ length: (this.cropSide / side) ** 2 }, (_, i) => {
      const { x, y, width } = squares[i] ?? squares[0];
      const affine = [width / side, 0, x, 0, width / side, y] as const;
      const into = { side: this.cropSide, x: (i % 2) * side, y: (i >> 1) * side };
      return { op: 'crop', frame, to: this.network.tensors.patch, side, affine, into };
    });
  }
}
