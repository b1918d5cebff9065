import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { type Curves, THRESHOLDS } from '../metrics/curves.js';
import { expectedOverlaps } from '../metrics/vot.js';
import type { Score } from '../score.js';
import { colourOf, legend, Markup, markup } from './html.js';
import { fraction, isOnePass, isVot, type OnePassScore, percent, type VotScore } from './tables.js';

/** One tracker's line or point. `figure` is quoted in the legend. */
interface Series {
  name: string;
  points: [x: number, y: number][];
  figure?: string;
}

interface Axes {
  x: Plot.ScaleOptions;
  y: Plot.ScaleOptions;
}

const share = (label: string): Plot.ScaleOptions => ({ label, domain: [0, 1] });

/** Nothing is drawn when no tracker has a point. */
function figure(
  title: string,
  { x, y }: Axes,
  all: Series[],
  guides: Plot.Markish[] = [],
): Markup[] {
  const series = all
    .map((one, i) => ({
      ...one,
      colour: colourOf(i),
      points: one.points.filter((p) => p.every(Number.isFinite)),
    }))
    .filter(({ points }) => points.length > 0);
  if (series.length === 0) return [];
  const plot = Plot.plot({
    document: parseHTML('<html></html>').document,
    width: 420,
    height: 320,
    marginBottom: 40,
    marginTop: 28,
    grid: true,
    style: { fontSize: '12px' },
    x: { labelAnchor: 'center', labelArrow: false, ...x },
    y: { labelArrow: false, ...y },
    marks: [
      ...guides,
      ...series.map(({ points, colour }) =>
        points.length > 1
          ? Plot.line(points, { stroke: colour, strokeWidth: 2 })
          : Plot.dot(points, { fill: colour, r: 6 }),
      ),
    ],
  });
  const items = series.map(({ name, figure, colour }) => ({
    colour,
    label: figure ? `${name} [${figure}]` : name,
  }));
  return [
    markup`<figure><figcaption>${title}</figcaption>${new Markup(plot.outerHTML)}${legend(items)}</figure>`,
  ];
}

function againstSpeed<S extends Score>(label: string, scores: S[], valueOf: (score: S) => number) {
  const fastest = Math.max(...scores.map(({ fps = 0 }) => fps));
  const axes = {
    x: { label: 'Frames a second', domain: [0, 1.1 * fastest], nice: true },
    y: share(label),
  };
  const series = scores.map((score): Series => ({
    name: score.name,
    points: [[score.fps ?? NaN, valueOf(score)]],
    figure: `${score.fps?.toFixed(1)} fps`,
  }));
  return figure(`${label} against speed`, axes, series);
}

function onePassPlots(scores: OnePassScore[]): Markup[] {
  const curve = (title: string, key: keyof Curves, label: string) => {
    const series = scores.map((score): Series => ({
      name: score.name,
      points: THRESHOLDS[key].map((threshold, i) => [threshold, score.curves[key][i]]),
      figure: percent(score[key]),
    }));
    return figure(title, { x: { label }, y: share('Share of frames') }, series);
  };
  const calibration = scores.map(({ name, calibration = [] }): Series => ({
    name,
    points: calibration.map(({ confidence, onTarget }) => [confidence, onTarget]),
  }));
  const diagonal = Plot.line([0, 1], {
    x: Plot.identity,
    y: Plot.identity,
    stroke: '#999',
    strokeDasharray: '4',
  });
  return [
    ...curve('Success', 'success', 'Overlap threshold'),
    ...curve('Precision', 'precision', 'Centre error threshold, pixels'),
    ...curve('Normalised precision', 'normalisedPrecision', 'Centre error threshold, target sizes'),
    ...againstSpeed('Success', scores, ({ success }) => success),
    ...figure('Calibration', { x: share('Confidence'), y: share('Share on target') }, calibration, [
      diagonal,
    ]),
  ];
}

function votPlots(scores: VotScore[]): Markup[] {
  const curves = scores.map(({ name, sequences, eao }): Series => ({
    name,
    points: expectedOverlaps(sequences).map(({ length, overlap }) => [length, overlap]),
    figure: fraction(eao),
  }));
  const points = scores.map(({ name, robustness, accuracy }): Series => ({
    name,
    points: [[robustness, accuracy]],
  }));
  const worst = Math.max(...scores.map(({ robustness }) => robustness), 0.1);
  const failures = { label: 'Failures in 100 frames', domain: [0, 1.1 * worst], nice: true };
  return [
    ...figure(
      'Expected overlap',
      { x: { label: 'Frames from the start' }, y: share('Overlap') },
      curves,
    ),
    ...figure('Accuracy against robustness', { x: failures, y: share('Accuracy') }, points),
    ...againstSpeed('EAO', scores, ({ eao }) => eao),
  ];
}

export function plotsOf(scores: Score[]): Markup[] {
  return scores.every(isVot) ? votPlots(scores) : onePassPlots(scores.filter(isOnePass));
}
