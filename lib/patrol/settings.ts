import { z } from 'zod';

export const number = (lowest: number, highest: number, usual: number) =>
  z.number().min(lowest).max(highest).default(usual);

export const place = z.strictObject({
  latitude: z.number().min(-85).max(85),
  longitude: z.number().min(-180).max(180),
});

/** Text that people read in alerts, logs and terminals. */
export const name = z
  .string()
  .min(1)
  .max(100)
  .regex(
    /^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]*$/u,
    'expected one line of text, with no control characters',
  );
