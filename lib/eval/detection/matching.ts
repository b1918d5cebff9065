import { type Box, coveredShare, overlap } from '../../support/box.js';

/** What a detector found. */
export interface ScoredBox {
  box: Box;
  kind: string;
  score: number;
}

export interface AnnotatedBox {
  box: Box;
  /** Without a kind, the box is ignored, for detections of every kind. */
  kind?: string;
  /** A region in which any number of detections are ignored. */
  crowd?: boolean;
  /** Decides the object's size class; the box's own area unless given. */
  area?: number;
}

export type AreaRange = readonly [least: number, most: number];

/** A detection that counts, for or against. */
export interface Verdict {
  score: number;
  right: boolean;
}

const areaOf = ({ width, height }: Box) => width * height;
const within = (area: number, [least, most]: AreaRange) => area >= least && area <= most;

function isCounted({ box, kind, crowd, area = areaOf(box) }: AnnotatedBox, range: AreaRange) {
  return kind !== undefined && !crowd && within(area, range);
}

/** IoU; or, with a crowd, the share of the detection that lies inside it. */
function fitOf(found: Box, { box, crowd }: AnnotatedBox): number {
  return crowd ? coveredShare(found, box) : overlap(found, box);
}

/** One image's detections and annotations of one kind, matched by COCO's rules. */
export class ImageMatcher {
  /** For each detection, the annotations that it touches, the best fit first. */
  readonly #candidates: { object: AnnotatedBox; fit: number }[][];

  /** `detections` come highest score first. */
  constructor(
    private readonly detections: ScoredBox[],
    private readonly objects: AnnotatedBox[],
  ) {
    // Of equal fits, COCO takes the last.
    const reversed = objects.toReversed();
    this.#candidates = detections.map(({ box }) =>
      reversed
        .map((object) => ({ object, fit: fitOf(box, object) }))
        .filter(({ fit }) => fit > 0)
        .sort((a, b) => b.fit - a.fit),
    );
  }

  count(range: AreaRange): number {
    return this.objects.filter((object) => isCounted(object, range)).length;
  }

  /** Each detection takes the best free object that counts, or else the best that is ignored. */
  verdicts(threshold: number, range: AreaRange): Verdict[] {
    const taken = new Set<AnnotatedBox>();
    return this.detections.flatMap(({ box, score }, i) => {
      const free = this.#candidates[i]
        .filter(({ object, fit }) => fit >= threshold && !taken.has(object))
        .map(({ object }) => object);
      const counted = free.find((object) => isCounted(object, range));
      const match = counted ?? free.at(0);
      if (match && !match.crowd) taken.add(match);
      if (counted) return { score, right: true };
      return match || !within(areaOf(box), range) ? [] : { score, right: false };
    });
  }
}
