import type { Box, Extent } from '../../../../support/box.js';
import { toMetres } from '../../../control/geometry.js';
import type { PathName, Paths } from '../../../evidence/paths.js';
import { create } from '../create.js';
import { drawMap } from '../map.js';
import { Refusal, withToken } from '../requests.js';

export const note = (text: string) => create('p', { className: 'note' }, text);

export function failure(error: unknown): HTMLElement {
  const why = error instanceof Refusal ? error.message : 'the service does not answer';
  return create('p', { role: 'alert' }, `Could not load this: ${why}.`);
}

export function heading(title: string, download: string): HTMLElement {
  const link = create(
    'a',
    { className: 'button', href: withToken(download), download: '' },
    'Download',
  );
  return create('div', { className: 'heading' }, create('h2', {}, title), link);
}

export function columns(...sides: (HTMLElement | false | undefined)[][]): HTMLElement {
  return create(
    'div',
    { className: 'columns' },
    ...sides.map((side) => create('section', {}, ...side)),
  );
}

/** Leaves out those with no value. */
export function facts(values: Record<string, Node | string | undefined>): HTMLElement {
  const rows = Object.entries(values).flatMap(([name, value]) =>
    value ? [create('dt', {}, name), create('dd', {}, value)] : [],
  );
  return create('dl', {}, ...rows);
}

export interface Picture {
  path: string;
  caption: string;
  /** For a picture that has no box drawn in it. */
  box?: Box;
  frame?: Extent;
}

function figureOf({ path, caption, box, frame }: Picture): HTMLElement {
  const href = withToken(path);
  const link = create(
    'a',
    { href, target: '_blank' },
    create('img', { loading: 'lazy', src: href, alt: caption }),
  );
  if (box && frame) {
    const [across, down] = [frame.width, frame.height].map(
      (side) => (pixels: number) => `${(100 * pixels) / side}%`,
    );
    const { style } = link.appendChild(create('span', { className: 'box' }));
    Object.assign(style, {
      left: across(box.x),
      top: down(box.y),
      width: across(box.width),
      height: down(box.height),
    });
  }
  return create('figure', {}, link, create('figcaption', {}, caption));
}

export const gallery = (pictures: Picture[]) =>
  pictures.length > 0 && create('div', { className: 'pictures' }, ...pictures.map(figureOf));

/** Nothing where no place was known, as on a fixed camera. */
export function mapOf(paths: Paths | undefined, zone = ''): HTMLElement | undefined {
  const placesOf = (name: PathName) => {
    const { geometry } = paths?.features.find(({ properties }) => properties.name === name) ?? {};
    const positions =
      geometry?.type === 'Point' ? [geometry.coordinates] : (geometry?.coordinates ?? []);
    return positions.map(([longitude, latitude]) => ({ latitude, longitude }));
  };
  const origin = placesOf('drone').at(0) ?? placesOf('target').at(0);
  if (!origin) return undefined;
  const [drone, target, corners] = (['drone', 'target', 'zone'] as const).map((name) =>
    placesOf(name).map((place) => toMetres(place, origin)),
  );
  const canvas = create('canvas', {
    width: 680,
    height: 440,
    ariaLabel: 'Paths of drone and target',
  });
  drawMap(canvas, {
    paths: { drone, target },
    sightings: paths?.features.some(({ geometry }) => geometry.type === 'MultiPoint'),
    zones: corners.length > 0 ? [{ name: zone, ground: { corners } }] : [],
  });
  return canvas;
}
