import { Random } from '../../support/random.js';
import { add, type Vector } from '../control/geometry.js';
import { along, dress, type Person } from './crowd.js';

/** Metres: the side of the square that each has, and the radius of their round. */
const [SQUARE, ROUND] = [13, 3];
/** Squares in each direction within which they are drawn. */
const REACH = 5;

/** Someone walking a small round in every square of the land, so that no view of it is empty. */
export function strollersNear([north, east]: Vector, time: number, seed: number): Person[] {
  const around = (metres: number) =>
    Array.from({ length: 2 * REACH + 1 }, (_, i) => Math.round(metres / SQUARE) + i - REACH);
  return around(north).flatMap((row) =>
    around(east).map((column) => {
      const random = new Random((seed + 104_729 * row + 1_299_709 * column) >>> 0);
      const walked = random.between(0.8, 1.4) * time + random.between(0, 20);
      const bearing = walked / ROUND;
      const position = add([row * SQUARE, column * SQUARE, 0], along(bearing), ROUND);
      return { outfit: dress(random), position, heading: bearing + Math.PI / 2, walked };
    }),
  );
}
