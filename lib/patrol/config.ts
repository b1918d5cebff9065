import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { alerts } from './alerts/settings.js';
import { evidence, video } from './evidence/settings.js';
import { number, place } from './settings.js';
import { checkZoneNames, unattended, watch } from './watch/settings.js';

export const fieldOfView = z.number().min(0.5).max(150);

const mavlink = z.strictObject({
  url: z.string().min(1).optional(),
  system: z.int().min(1).max(254).optional(),
  keyFile: z.string().min(1).optional(),
  cameraComponent: z.int().min(100).max(105).default(100),
  pickDelay: number(0, 4, 0.3),
});

const camera = z.strictObject({
  mount: z.enum(['gimbal', 'fixed']).default('gimbal'),
  gimbal: z.int().min(1).max(255).optional(),
  tilt: number(20, 80, 45),
  fieldOfView: fieldOfView.default(60),
  latency: number(0, 1, 0.1),
});

const follow = z.strictObject({
  standOff: number(3, 500, 20),
  targetHeight: number(0, 10, 1.7),
  consentSeconds: number(1, 3600, 120),
  consentChannel: z.int().min(5).max(18).optional(),
  searchSeconds: number(0, 300, 10),
  onLoss: z.enum(['hold', 'resume']).default('hold'),
});

const limits = z
  .strictObject({
    speed: number(0.1, 20, 5),
    acceleration: number(0.1, 5, 2),
    climbRate: number(0.1, 5, 1),
    yawRate: number(1, 120, 45),
    gimbalRate: number(1, 180, 60),
    minHeight: number(2, 500, 10),
    maxHeight: number(2, 1000, 120),
    horizon: number(5, 60, 15),
    commandSeconds: number(0.05, 1, 0.25),
  })
  .refine(({ minHeight, maxHeight }) => minHeight < maxHeight, 'expected minHeight < maxHeight');

const fence = z
  .strictObject({
    radius: z.number().min(10).max(20_000).optional(),
    centre: place.optional(),
    polygon: z.array(place).min(3).max(1000).optional(),
  })
  .refine(
    ({ polygon, radius, centre }) => !(polygon && (radius || centre)),
    'expected a polygon or a circle, not both',
  );

const operatorConsole = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(8600),
  tokenFile: z.string().min(1).optional(),
});

const log = z.strictObject({
  folder: z.string().min(1).optional(),
  megabytes: number(1, 1e6, 200),
});

const schema = z.strictObject({
  mavlink: mavlink.prefault({}),
  camera: camera.prefault({}),
  follow: follow.prefault({}),
  limits: limits.prefault({}),
  fence: fence.prefault({}),
  console: operatorConsole.prefault({}),
  log: log.prefault({}),
  video: video.prefault({}),
  evidence: evidence.prefault({}),
  watch: watch.prefault({}),
  alerts: alerts.prefault({}),
  unattended: unattended.prefault({}),
});

/** Metres, seconds and degrees throughout. docs/patrol-config.md describes each setting. */
export type Config = z.output<typeof schema>;
export type ConfigInput = z.input<typeof schema>;

/** Checks a configuration and fills in its defaults. */
export function parseConfig(config: unknown = {}, name = 'config'): Config {
  const checked = validate(name, schema, config);
  checkZoneNames(checked, name);
  return checked;
}

/** Refuses what a fixed camera or a recording cannot do. */
export function checkWithoutAutopilot({ watch }: Config, allowMotion?: boolean): void {
  const zone = watch.zones.find(({ picture }) => !picture);
  const what = allowMotion
    ? '--allow-motion'
    : zone && `the zone ${JSON.stringify(zone.name)} is on the ground, and`;
  if (!what) return;
  throw new RangeError(
    `${what} needs an autopilot: name it with --mavlink URL, or mavlink.url in the configuration`,
  );
}

/** `JSON.parse` keeps the last of two equal keys, which would drop a limit without a word. */
function parseJson(text: string): unknown {
  const json: unknown = JSON.parse(text);
  const objects: Set<string>[] = [];
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === '{') objects.unshift(new Set());
    if (token === '}') objects.shift();
    if (!colon) continue;
    const key = JSON.parse(string) as string;
    if (objects[0].has(key)) throw new SyntaxError(`the key "${key}" is given twice`);
    objects[0].add(key);
  }
  return json;
}

/** Reads a JSON file, whose paths are relative to itself. Without a file, gives the defaults. */
export async function readConfig(path?: string): Promise<Config> {
  if (path === undefined) return parseConfig();
  let json: unknown;
  try {
    json = parseJson(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    throw new RangeError(`cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  const config = parseConfig(json, `${path}: config`);
  const beside = (file: string) => resolve(dirname(path), file);
  const { webhook, mqtt } = config.alerts;
  config.mavlink.keyFile &&= beside(config.mavlink.keyFile);
  config.console.tokenFile &&= beside(config.console.tokenFile);
  config.log.folder &&= beside(config.log.folder);
  if (webhook?.tokenFile) webhook.tokenFile = beside(webhook.tokenFile);
  if (mqtt?.passwordFile) mqtt.passwordFile = beside(mqtt.passwordFile);
  return config;
}
