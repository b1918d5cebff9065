import { length, level, type Place, toMetres } from '../control/geometry.js';

const NAMES = ['zone', 'drone', 'target'] as const;
export type PathName = (typeof NAMES)[number];

export interface PathPoint extends Place {
  path: PathName;
  /** ISO 8601. A zone's outline has none. */
  time?: string;
}

type Position = [longitude: number, latitude: number];

/** GeoJSON, with a feature for each path that has a point. */
export interface Paths {
  type: 'FeatureCollection';
  features: {
    type: 'Feature';
    properties: { name: PathName; times?: (string | undefined)[] };
    geometry:
      | { type: 'Point'; coordinates: Position }
      | { type: 'LineString' | 'MultiPoint'; coordinates: Position[] };
  }[];
}

/** The least seconds and metres between the points of a path. */
const STEP = { seconds: 0.5, metres: 1 };

/** Returns a function that tells whether a place is far enough from the last that it accepted. */
export function pathSampler(): (place: Place, seconds: number) => boolean {
  let last: { place: Place; seconds: number } | undefined;
  return (place, seconds) => {
    if (last && seconds - last.seconds < STEP.seconds) return false;
    if (last && length(level(toMetres(place, last.place))) < STEP.metres) return false;
    last = { place, seconds };
    return true;
  };
}

/** The points of `unjoined` are single sightings, and make no line. */
export function toGeoJson(points: readonly PathPoint[], unjoined?: PathName): Paths {
  const features = NAMES.flatMap((name): Paths['features'] => {
    const own = points.filter(({ path }) => path === name);
    const coordinates = own.map(({ longitude, latitude }): Position => [
      +longitude.toFixed(7),
      +latitude.toFixed(7),
    ]);
    if (own.length === 0) return [];
    return [
      {
        type: 'Feature',
        properties: { name, times: name === 'zone' ? undefined : own.map(({ time }) => time) },
        geometry:
          own.length > 1
            ? { type: name === unjoined ? 'MultiPoint' : 'LineString', coordinates }
            : { type: 'Point', coordinates: coordinates[0] },
      },
    ];
  });
  return { type: 'FeatureCollection', features };
}
