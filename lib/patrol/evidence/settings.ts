import { isIP } from 'node:net';
import { z } from 'zod';
import { number } from '../settings.js';

/** Nothing unless it is `udp://`, an IP address and a port. */
export function parseStream(address: string): { host: string; port: number } | undefined {
  const [, v6, v4, digits] = /^udp:\/\/(?:\[(.+)\]|([\d.]+)):(\d+)$/.exec(address) ?? [];
  const [host, port] = [v6 ?? v4, Number(digits)];
  return isIP(host) && port > 0 && port < 2 ** 16 ? { host, port } : undefined;
}

export const video = z.strictObject({
  stream: z
    .string()
    .refine(
      parseStream,
      'expected udp://, an IP address and a port, such as udp://192.168.1.20:5600',
    )
    .optional(),
  frameRate: z.int().min(1).max(60).default(15),
  width: z.int().min(160).max(4096).default(1280),
  kilobits: z.int().min(100).max(50_000).default(2000),
  encoder: z.enum(['auto', 'jetson', 'software']).default('auto'),
});

export const evidence = z.strictObject({
  video: z.boolean().optional(),
  megabytes: number(20, 1e7, 2000),
  days: number(0.01, 3650, 30),
  minutes: number(0.1, 120, 10),
});

export type VideoSettings = z.output<typeof video>;
export type EvidenceSettings = z.output<typeof evidence>;
