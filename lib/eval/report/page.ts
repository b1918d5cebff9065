import type { Box } from '../../support/box.js';
import type { Dataset } from '../datasets/open.js';
import type { Score } from '../score.js';
import { colourOf, legend, Markup, markup, TRUTH_COLOUR } from './html.js';
import { plotsOf } from './plots.js';
import type { Still, Strip } from './strips.js';
import { captionOf, counted, type Table, tablesOf } from './tables.js';
import { termsOf } from './terms.js';

const STYLE = new Markup(`
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; margin: 0 auto;
  max-width: 1320px; padding: 16px 24px 48px; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 36px; }
h3 { font-size: 1em; margin: 16px 0 4px; }
figure { margin: 0; }
dl { display: grid; grid-template-columns: auto 1fr; gap: 4px 16px; }
dt { font-weight: 600; }
dd { margin: 0; }
figcaption, caption { font-weight: 600; text-align: left; }
.row { display: flex; flex-wrap: wrap; gap: 24px 48px; align-items: flex-start; margin-top: 16px; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 24px; }
.scroll { overflow-x: auto; max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; text-align: right; white-space: pre; }
tr > :first-child { text-align: left; }
thead th { border-bottom: 1px solid #57606a; vertical-align: bottom; font-size: 13px; }
tbody tr:nth-child(even) { background: #f3f5f7; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; list-style: none; margin: 4px 0; padding: 0; }
.legend i { display: inline-block; width: 14px; height: 14px; margin: 0 6px -2px 0; border-radius: 3px; }
.strip { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 4px; }
.strip svg { display: block; width: 100%; aspect-ratio: 4 / 3; background: #1c2128; }
.strip rect { fill: none; stroke-width: 2px; vector-effect: non-scaling-stroke; }
.strip figcaption { font-size: 12px; font-weight: 400; color: #57606a; }
`);

function tableOf({ title, head, rows }: Table): Markup {
  const lines = rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>`);
  return markup`<div class="scroll"><table><caption>${title}</caption>
<thead><tr>${head.map((cell) => markup`<th scope="col">${cell}</th>`)}</tr></thead>
<tbody>${lines}</tbody></table></div>`;
}

function place({ x, y, width, height }: Box): Markup {
  return markup`x="${x}" y="${y}" width="${Math.max(width, 0)}" height="${Math.max(height, 0)}"`;
}

function answerOf(
  { status, confidence, failure }: Still['answers'][number],
  tracker: number,
): Markup {
  const said = [status, confidence?.toFixed(2)].filter(Boolean).join(' ');
  const wrong = failure && `${failure.kind}, frames ${failure.first} to ${failure.last}`;
  const words = [said, wrong].filter(Boolean).join(': ');
  return words ? legend([{ colour: colourOf(tracker), label: words }]) : markup``;
}

function stripOf({ name, failures, stills }: Strip): Markup {
  return markup`<h3>${name}: ${counted(failures, 'failure')}</h3><div class="strip">${stills.map(stillOf)}</div>`;
}

function stillOf({ frame, window, truth, answers, jpeg }: Still): Markup {
  const outline = (box: Box | null | undefined, colour: string) =>
    box ? markup`<rect ${place(box)} stroke="${colour}"/>` : '';
  return markup`<figure><svg role="img" aria-label="Frame ${frame}" viewBox="${window.x} ${window.y} ${window.width} ${window.height}">
<image ${place(window)} preserveAspectRatio="none" href="data:image/jpeg;base64,${jpeg.toString('base64')}"/>
<g stroke-dasharray="5 3">${outline(truth, TRUTH_COLOUR)}</g>${answers.map(({ box }, i) => outline(box, colourOf(i)))}
</svg><figcaption>frame ${frame}${truth ? '' : ', no visible target'}${answers.map(answerOf)}</figcaption></figure>`;
}

function stripsSection(scores: Score[], strips: Strip[]): Markup {
  const trackers = scores.map(({ name }, i) => ({ colour: colourOf(i), label: name }));
  return markup`<h2>Failures</h2>
<p>The hardest sequences first. Each row shows the first frame, then the middle of the longest failures,
with each tracker's status and confidence. Frames count from 0.</p>
${legend([{ colour: TRUTH_COLOUR, label: 'annotation, dashed' }, ...trackers])}
${strips.map(stripOf)}`;
}

export function renderPage(dataset: Dataset, scores: Score[], strips: Strip[]): string {
  const { summary, details, sequences } = tablesOf(scores);
  const untimed = scores.filter(({ fps }) => fps === undefined).map(({ name }) => name);
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${dataset.name}: tracking results</title><style>${STYLE}</style></head><body>
<h1>${dataset.name}</h1><p>${captionOf(dataset, scores)}.</p>
<div class="row">${summary.map(tableOf)}</div>
<h2>Plots</h2><div class="plots">${plotsOf(scores)}</div>
${untimed.length > 0 ? markup`<p>No speed is plotted for ${untimed.join(', ')}: the results have no time files.</p>` : ''}
${strips.length > 0 ? stripsSection(scores, strips) : ''}
<h2>Tables</h2><div class="row">${[...details, sequences].map(tableOf)}</div>
<h2>Terms</h2><dl>${Object.entries(termsOf(scores[0])).map(([term, meaning]) => markup`<dt>${term}</dt><dd>${meaning}</dd>`)}</dl>
</body></html>
`.text;
}
