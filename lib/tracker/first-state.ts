import type { Likelihood } from '../model/index.js';
import type { Box } from '../support/box.js';
import { logistic } from '../support/numbers.js';
import { startBelief } from './associate/belief.js';
import { weigh } from './associate/link.js';
import { takeThumbnail } from './observe/camera.js';
import { padded } from './observe/padding.js';
import { learnFirstFrame, type Start } from './observe/start.js';
import { firstReport } from './result.js';
import { NO_COVERAGE } from './search/coverage.js';
import type { State } from './state.js';

/** All of a target's state that its first frame decides. */
export async function firstState(
  asked: Box,
  start: Start,
  likelihood: Likelihood,
): Promise<Omit<State, 'random' | 'learning' | 'recovery' | 'frames'>> {
  const { frame } = start;
  const { box, inset } = padded(asked, frame);
  const { description, memory, descriptors, exemplar, ...first } = await learnFirstFrame(
    box,
    start,
  );
  const belief = startBelief(box, descriptors, likelihood);
  const presence = logistic(weigh(likelihood.presence, first.presence));
  const thumbnail = takeThumbnail(frame);
  const exemplars = [{ ...exemplar, light: thumbnail.light }];
  return {
    ...{ time: frame.time, thumbnail, exposure: 1, matched: true, frozen: 0 },
    ...{ inset, presence, belief, coverage: NO_COVERAGE },
    knowledge: { description, memory, exemplars, sinceExemplar: 0 },
    report: firstReport(asked, presence, belief.tracks[0].id),
  };
}
