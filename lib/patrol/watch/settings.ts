import { z } from 'zod';
import { KINDS } from '../../model/index.js';
import { name, number, place } from '../settings.js';
import { DAYS, isTimeZone } from './hours.js';

const share = z.number().min(0).max(1);
const kinds = z.array(z.enum(KINDS)).min(1).default(['person']);
const corners = <T extends z.ZodType>(corner: T) => z.array(corner).min(3).max(1000).optional();

const zone = z
  .strictObject({
    name,
    polygon: corners(place),
    centre: place.optional(),
    radius: z.number().min(2).max(20_000).optional(),
    picture: corners(z.strictObject({ x: share, y: share })),
  })
  .refine(
    ({ polygon, centre, radius, picture }) =>
      [polygon, centre, picture].filter(Boolean).length === 1 && !centre === !radius,
    'expected one of polygon, centre with radius, and picture',
  );

const timeOfDay = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$|^24:00$/, 'expected a time as HH:MM');

const hours = z
  .strictObject({ from: timeOfDay, to: timeOfDay, days: z.array(z.enum(DAYS)).min(1).optional() })
  .refine(
    ({ from, to }) => from !== to,
    'expected two different times: a whole day is 00:00 to 24:00',
  );

const rule = z.strictObject({
  name,
  kinds,
  zones: z.array(name).min(1).optional(),
  hours: z.array(hours).min(1).max(100).optional(),
  staySeconds: number(0, 3600, 1),
  minConfidence: number(0, 1, 0.65),
  minConfidenceMoving: number(0, 1, 0.3),
});

const named = <T extends z.ZodType<{ name: string }>>(item: T) =>
  z
    .array(item)
    .max(100)
    .refine(
      (items) => new Set(items.map((each) => each.name)).size === items.length,
      'expected each name only once',
    )
    .default([]);

export const watch = z.strictObject({
  zones: named(zone),
  rules: named(rule),
  timeZone: z.string().refine(isTimeZone, 'expected a time zone such as Europe/Zurich').optional(),
  rate: number(0, 60, 5),
  rateWhileFollowing: number(0.5, 60, 2),
  lossSeconds: number(1, 600, 10),
});

export const unattended = z.strictObject({
  zones: z.array(name).default([]),
  kinds,
  seconds: number(5, 3600, 60),
  minBattery: number(5, 100, 40),
  margin: number(0, 1000, 0),
});

export type Zone = z.output<typeof zone>;
export type Rule = z.output<typeof rule>;

interface Sections {
  watch: z.output<typeof watch>;
  unattended: z.output<typeof unattended>;
}

/** Refuses settings that could never take effect. `source` names the configuration. */
export function checkZoneNames({ watch, unattended }: Sections, source: string): void {
  const refuse = (path: string, why: string) => {
    throw new RangeError(`${source}.${path}: ${why}`);
  };
  const zoneNamed = (path: string, wanted: string) =>
    watch.zones.find((each) => each.name === wanted) ??
    refuse(path, `watch.zones has no zone named ${JSON.stringify(wanted)}`);
  if (watch.rate === 0 && watch.rules.length > 0) refuse('watch.rate', 'rules need a rate above 0');
  watch.rules.forEach(({ zones }, i) =>
    zones?.forEach((each) => zoneNamed(`watch.rules.${i}.zones`, each)),
  );
  for (const each of unattended.zones) {
    const [path, quoted] = ['unattended.zones', JSON.stringify(each)];
    if (zoneNamed(path, each).picture) refuse(path, `${quoted} is not a zone on the ground`);
    const covers = ({ zones, kinds }: Rule) =>
      (zones?.includes(each) ?? true) && kinds.some((kind) => unattended.kinds.includes(kind));
    if (!watch.rules.some(covers)) refuse(path, `no rule watches ${quoted} for unattended.kinds`);
  }
}
