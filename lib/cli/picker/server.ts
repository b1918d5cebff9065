import { once } from 'node:events';
import { z } from 'zod';
import {
  listen,
  notFound,
  readBody,
  reply,
  replyWithPage,
  replyWithPicture,
  type Site,
} from '../../patrol/console/http.js';
import { loadPage } from '../../patrol/console/page.js';
import { toJpeg } from '../../patrol/picture.js';
import type { Box, Point } from '../../support/box.js';
import { KestrelError } from '../../support/errors.js';
import { validate } from '../../support/validate.js';
import { checkBoxOrPoint } from '../../tracker/api/arguments.js';
import { type Engine, MOST_TARGETS } from '../../tracker/api/engine.js';
import type { Still, Stills } from '../../video/stills.js';
import type { PickerSource, StillLabel } from './protocol.js';

/** The targets, and the frame on which they were picked. */
export interface Picked extends Still {
  targets: (Box | Point)[];
}

export interface PickerOptions {
  /** The source's, to show. */
  name: string;
  stills: Stills;
  engine: Pick<Engine, 'detect'>;
  signal: AbortSignal;
  /** Told the page's address. */
  onListening(url: string): void;
}

const KEPT_STILLS = 4;
const WIDEST = 4096;
const MOST_BODY_BYTES = 2 ** 16;

const positionSchema = z.coerce.number().nonnegative();
const startBody = z.strictObject({
  still: z.int(),
  targets: z.array(z.unknown()).min(1).max(MOST_TARGETS),
});

/** Serves the picker's page on loopback until the user starts. */
export async function pickInBrowser(options: PickerOptions): Promise<Picked> {
  const { name, stills, engine, signal, onListening } = options;
  const page = await loadPage('picker.html', 'picker.css', 'picker.js');
  const source: PickerSource = { name, timeline: stills.timeline, mostTargets: MOST_TARGETS };
  const kept = new Map<number, Still>();
  const outcome = new EventTarget();
  let [serial, picked]: [number, Picked?] = [0];

  function stillOf(id: number): Still {
    const still = kept.get(id);
    if (still) return still;
    throw new KestrelError(
      'REFUSED',
      'another page has replaced this picture, so load this one again',
    );
  }

  const serve: Site['serve'] = async (request, response, { pathname, searchParams }) => {
    switch (`${request.method} ${pathname}`) {
      case 'GET /':
        return replyWithPage(response, page);
      case 'GET /source':
        return reply(response, source);
      case 'GET /picture': {
        const still = await stills.at(validate('at', positionSchema, searchParams.get('at')));
        kept.set(++serial, still).delete(serial - KEPT_STILLS);
        const { frame, position } = still;
        const label: StillLabel = {
          still: serial,
          position,
          width: frame.width,
          height: frame.height,
        };
        return replyWithPicture(response, await toJpeg(frame, WIDEST), label);
      }
      case 'GET /objects':
        return reply(
          response,
          await engine.detect(stillOf(Number(searchParams.get('still'))).frame),
        );
      case 'POST /start': {
        const body = validate('body', startBody, await readBody(request, MOST_BODY_BYTES));
        const still = stillOf(body.still);
        picked ??= {
          ...still,
          targets: body.targets.map((target) => checkBoxOrPoint(target, still.frame)),
        };
        response.on('close', () => outcome.dispatchEvent(new Event('picked')));
        return reply(response, {});
      }
      default:
        throw notFound();
    }
  };

  const server = await listen({ name: 'the picker', serve });
  try {
    onListening(server.url);
    while (!picked) {
      await once(outcome, 'picked', { signal }).catch(() => signal.throwIfAborted());
    }
    return picked;
  } finally {
    await server.close();
  }
}
