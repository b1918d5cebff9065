import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

export interface Contender {
  name: string;
  ms: number;
  /** The area under the success curve, from 0 to 100. */
  success: number;
}

/** Accuracy against time, as an SVG file's text. */
export function plotOf(contenders: Contender[], machine: string): string {
  const most = (key: 'ms' | 'success'): number => Math.max(...contenders.map((one) => one[key]));
  const least = Math.min(...contenders.map(({ success }) => success));
  const place = { x: 'ms', y: 'success' };
  const plot = Plot.plot({
    document: parseHTML('<html></html>').document,
    width: 560,
    height: 340,
    marginBottom: 44,
    marginTop: 32,
    grid: true,
    style: { fontSize: '12px', background: 'white', color: 'black' },
    x: {
      label: `Milliseconds a frame (${machine})`,
      labelAnchor: 'center',
      labelArrow: false,
      domain: [0, 1.2 * most('ms')],
    },
    y: {
      label: 'Success, %',
      labelArrow: false,
      domain: [least - 5, most('success') + 5],
      nice: true,
    },
    marks: [
      Plot.dot(contenders, { ...place, fill: 'steelblue', r: 6 }),
      Plot.text(contenders, { ...place, text: 'name', dy: -15 }),
    ],
  });
  plot.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  return `${plot.outerHTML}\n`;
}
