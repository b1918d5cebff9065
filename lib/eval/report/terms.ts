import type { Score } from '../score.js';
import { isVot } from './tables.js';

const OVERLAP = 'The area that two boxes share, over the area that they cover together (IoU).';
const SHARED = {
  fps: "The tracker's updates a second, without decoding.",
  '95% interval':
    'Where a difference falls when the sequences are drawn again at random. If it includes 0, the difference may be chance.',
};

const ONE_PASS = {
  overlap: OVERLAP,
  success:
    'The share of frames whose overlap is above a threshold, averaged over thresholds from 0 to 1. A perfect tracker gets 95.2.',
  precision: "The share of frames on which the box's centre is within 20 pixels of the target's.",
  normalised: "Precision, with the distance measured in the target's own width and height.",
  small: 'Success on the sequences whose target is under 32 pixels.',
  status:
    'What the tracker says of a frame: tracking, uncertain or lost. Only tracking claims that the box is on the target.',
  'on target':
    'The box overlaps the visible target. In a crowd it may overlap a hidden target, but no other person more.',
  'off target': 'Of the frames claimed as tracking, the share that are not on target.',
  held: 'Of the frames with a visible target, the share that are claimed and on target.',
  switched: 'The targets for which a claim stayed off target for over a second.',
  'confidence gap':
    'The largest difference between the mean confidence and the share on target, among the tenths of confidence that have 100 frames.',
};

const GOT_10K = {
  AO: 'The mean overlap over all frames.',
  SR: 'The share of frames whose overlap is above 0.5, or above 0.75.',
};

const VOT = {
  overlap: OVERLAP,
  failures: 'Frames with no overlap. Five frames after each, the tracker is reset on the target.',
  accuracy: 'The mean overlap, without the ten frames after each start.',
  robustness: 'Failures in 100 frames; lower is better.',
  EAO: 'The overlap to expect over 100 to 356 frames without a reset.',
};

/** The words that a report of this score uses, with their meanings. */
export function termsOf(score: Score): Record<string, string> {
  if (isVot(score)) return { ...VOT, ...SHARED };
  return { ...ONE_PASS, ...(score.protocol === 'got10k' && GOT_10K), ...SHARED };
}
