import { type FrameObjects, rounded, type Writer } from './writer.js';

/** MOTChallenge's results: frames and ids from 1, no place in the world, and no row for what is lost. */
export class MotWriter implements Writer {
  add({ frame, objects }: FrameObjects): string {
    return objects
      .filter(({ status }) => status !== 'lost')
      .map(({ id, box: { x, y, width, height }, confidence }) => {
        const numbers = [x, y, width, height, confidence].map(rounded);
        return `${[frame + 1, id + 1, ...numbers, -1, -1, -1].join(',')}\n`;
      })
      .join('');
  }
}
