import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Box, centreOf, clamp, type Extent } from '../../support/box.js';
import { KestrelError } from '../../support/errors.js';
import type { OnProgress } from '../../support/progress.js';
import { withTemporaryFolder } from '../../support/files.js';
import { startTool } from '../../video/tool.js';
import type { Dataset } from '../datasets/open.js';
import { footageIfAny, describeFootage } from '../footage.js';
import { sum } from '../../support/numbers.js';
import type { Step } from '../metrics/run.js';
import { readRuns, type Score } from '../score.js';
import { type Footage, type Sequence, visibleBox } from '../sequence.js';
import { type Failure, failuresOf } from './failures.js';

const STILLS = 6;
const STILL: Extent = { width: 320, height: 240 };
/** A still's window, as a multiple of the extent of the boxes in it, and at its narrowest. */
const MARGIN = 1.8;
const NARROWEST = 200;

/** The part of a frame around its boxes. All boxes are in the frame's pixels. */
export interface Still {
  frame: number;
  window: Box;
  truth?: Box;
  /** One for each tracker, from its first run. */
  answers: (Step & { failure?: Failure })[];
  jpeg: Buffer;
}

export interface Strip {
  name: string;
  /** How many there are, shown or not. */
  failures: number;
  stills: Still[];
}

function windowAround(boxes: Box[], size: Extent): Box {
  const shown = boxes.length > 0 ? boxes : [{ x: 0, y: 0, ...size }];
  const [x, y] = [Math.min(...shown.map((b) => b.x)), Math.min(...shown.map((b) => b.y))];
  const extent = {
    x,
    y,
    width: Math.max(...shown.map((b) => b.x + b.width)) - x,
    height: Math.max(...shown.map((b) => b.y + b.height)) - y,
  };
  const aspect = STILL.width / STILL.height;
  const wanted = Math.max(MARGIN * extent.width, MARGIN * extent.height * aspect, NARROWEST);
  const width = Math.round(Math.min(wanted, size.width));
  const height = Math.round(Math.min(wanted / aspect, size.height));
  const centre = centreOf(extent);
  return {
    x: Math.round(clamp(centre.x - width / 2, 0, size.width - width)),
    y: Math.round(clamp(centre.y - height / 2, 0, size.height - height)),
    width,
    height,
  };
}

/** Cuts all of a strip's windows in one run of ffmpeg. */
async function cut(
  footage: Footage,
  views: Pick<Still, 'frame' | 'window'>[],
  stretch: boolean,
): Promise<Buffer[]> {
  const isVideo = typeof footage === 'string';
  const inputs = isVideo
    ? ['-i', `file:${footage}`]
    : views.flatMap(({ frame }) => [
        '-f',
        'image2',
        '-pattern_type',
        'none',
        '-i',
        `file:${footage[frame]}`,
      ]);
  const outputs = views.flatMap(({ frame, window: { x, y, width, height } }, i) => {
    const filters = [
      ...(isVideo ? [`select=eq(n\\,${frame})`] : []),
      ...(isVideo && stretch ? ['scale=round(iw*sar):ih'] : []),
      `crop=${width}:${height}:${x}:${y}:exact=1`,
      `scale=${STILL.width}:${STILL.height}:force_original_aspect_ratio=decrease`,
    ];
    return [
      '-map',
      `${isVideo ? 0 : i}:V:0`,
      '-vf',
      filters.join(),
      '-frames:v',
      '1',
      '-q:v',
      '5',
      `${i}.jpg`,
    ];
  });
  return withTemporaryFolder('VIDEO_FAILED', async (cwd) => {
    let complaint = '';
    const args = ['-nostdin', '-loglevel', 'error', ...inputs, ...outputs];
    const { ended } = await startTool('ffmpeg', args, { cwd }, (line) => (complaint ||= line));
    const failure = await ended;
    const jpegs = await Promise.all(
      views.map((_, i) => readFile(join(cwd, `${i}.jpg`)).catch(() => [])),
    );
    if (!failure && jpegs.every(Buffer.isBuffer)) return jpegs as Buffer[];
    const reason = complaint || failure || 'it has fewer frames than its annotation';
    throw new KestrelError(
      'VIDEO_FAILED',
      `Cannot read ${isVideo ? footage : footage[0]}: ${reason}`,
    );
  });
}

/** The middle frames of the longest failures, claims off the target first, and the first frame. */
function framesToShow(sequence: Sequence, failures: Failure[]): number[] {
  const weight = ({ kind }: Failure) => Number(kind === 'off target');
  const middles = failures
    .toSorted((a, b) => weight(b) - weight(a) || b.last - b.first - (a.last - a.first))
    .map(({ first, last }) => Math.floor((first + last) / 2));
  const frames = new Set([sequence.truth.findIndex(Boolean), ...middles]);
  return [...frames].slice(0, STILLS).sort((a, b) => a - b);
}

async function stripOf(dataset: Dataset, scores: Score[], sequence: Sequence, footage: Footage) {
  const { name, firstFrame = 0, displayedPixels = false } = sequence;
  const once = { seeds: 1, starts: 1 };
  const runs = (
    await Promise.all(
      scores.map(({ folder }) => readRuns(folder, sequence, dataset.protocol, once)),
    )
  ).flat();
  const failures = runs.map((run) => failuresOf(sequence, run));
  const size = await describeFootage(footage, displayedPixels);
  const views = framesToShow(sequence, failures.flat()).map((frame) => {
    const truth = visibleBox(sequence, frame);
    const answers = runs.map(({ steps }, i) => {
      const found = failures[i].find(({ first, last }) => first <= frame && frame <= last);
      const failure = found && {
        ...found,
        first: firstFrame + found.first,
        last: firstFrame + found.last,
      };
      return { ...steps[frame], failure };
    });
    const boxes = [truth, ...answers.map(({ box }) => box)].flatMap((box) => box ?? []);
    return { frame: firstFrame + frame, window: windowAround(boxes, size), truth, answers };
  });
  const jpegs = await cut(footage, views, displayedPixels);
  const stills = views.map((view, i) => ({ ...view, jpeg: jpegs[i] }));
  return { name, failures: failures.flat().length, stills };
}

/** Strips of the sequences on which the trackers did worst, among those whose frames are here. */
export async function stripsOf(
  dataset: Dataset,
  scores: Score[],
  count: number,
  onProgress?: OnProgress,
) {
  const ease = (i: number) =>
    sum(scores.map(({ sequences: { [i]: s } }) => ('success' in s ? s.success : -s.failures)));
  const hardestFirst = [...dataset.sequences.keys()].sort((a, b) => ease(a) - ease(b));
  const total = Math.min(count, hardestFirst.length);
  const strips: Strip[] = [];
  for (const sequence of hardestFirst.map((i) => dataset.sequences[i])) {
    if (strips.length === total) break;
    const footage = await footageIfAny(sequence);
    if (!footage) continue;
    onProgress?.({ task: 'Cutting frame strips', done: strips.length, total });
    strips.push(await stripOf(dataset, scores, sequence, footage));
  }
  return strips;
}
