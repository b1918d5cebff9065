import { z } from 'zod';

export const RECORD_VERSION = 1;

export const FILES = {
  record: 'incident.json',
  video: 'video.mp4',
  thumbnail: 'thumbnail.jpg',
  paths: 'paths.geojson',
  /** Until the incident is complete. */
  points: 'points.jsonl',
};

const stamp = z.object({ uptime: z.number(), time: z.iso.datetime() });

/** What `incident.json` holds. It names only what is safely on the disk. */
export const recordSchema = z.object({
  version: z.literal(RECORD_VERSION),
  /** Counts the incidents, so that a wrong date cannot disorder them. */
  serial: z.int(),
  id: z.string(),
  /** The event log's. */
  run: z.int().optional(),
  /** The rule that opened it, or else who picked its target. */
  rule: z.string().optional(),
  pickedBy: z.string().optional(),
  zone: z.string().optional(),
  kind: z.string().optional(),
  opened: stamp,
  seen: stamp,
  closed: stamp.optional(),
  why: z.string().optional(),
  place: z.object({ latitude: z.number(), longitude: z.number() }).optional(),
  followed: z.boolean(),
  pictures: z.array(z.object({ file: z.string().regex(/^\d+\.jpg$/), time: z.string() })),
  /** `lead` is the seconds of it that come before `opened`. */
  video: z.object({ bytes: z.int(), seconds: z.number(), lead: z.number() }).optional(),
  /** Why the video ends early. */
  videoCut: z.string().optional(),
  /** What its age counts from, if the clock was not set when it opened. */
  dated: z.iso.datetime().optional(),
  /** Of all its files, once nothing more will be written. */
  bytes: z.int().optional(),
});

export type IncidentRecord = z.infer<typeof recordSchema>;

/** What a record says of the incident itself. */
export type Facts = Pick<
  IncidentRecord,
  | 'id'
  | 'run'
  | 'rule'
  | 'pickedBy'
  | 'zone'
  | 'kind'
  | 'opened'
  | 'seen'
  | 'closed'
  | 'why'
  | 'place'
  | 'followed'
>;

/** The pictures and the video that a record names. */
export function mediaOf({ pictures, video }: IncidentRecord): string[] {
  const thumbnail = pictures.length > 0 ? [FILES.thumbnail] : [];
  return [...(video ? [FILES.video] : []), ...thumbnail, ...pictures.map(({ file }) => file)];
}
