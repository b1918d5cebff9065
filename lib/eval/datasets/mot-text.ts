import type { Box } from '../../support/box.js';
import { DECIMAL_COMMAS, readRows } from '../rows.js';

/** MOTChallenge's class of the people who are scored. */
export const PEDESTRIAN = 1;

/** A row of a MOTChallenge file. */
export interface MotRow {
  /** Counted from 0, though the file counts from 1. */
  frame: number;
  id: number;
  box: Box;
  /** In ground truth, marks a box that is not scored. */
  ignored: boolean;
  category: number;
  /** The share of the box that can be seen, where the file gives it. */
  visibility?: number;
}

const HEADER = /^#? ?frame\w*,\w*id\w*,/i;
const MOST_COLUMNS = 10;

const isEmpty = (row: number[]) => row.every(Number.isNaN);

function faultOf(row: number[], columns: number): string | undefined {
  if (row.length < 6 || row.slice(0, 6).some(Number.isNaN)) {
    return 'expected at least 6 numbers: frame, identity, x, y, width and height';
  }
  if (row.length !== columns || columns > MOST_COLUMNS) {
    const expected =
      row.length === columns ? `at most ${MOST_COLUMNS}` : `${columns}, as on the first row`;
    return `has ${row.length} numbers, not ${expected}. ${DECIMAL_COMMAS}`;
  }
  if (!Number.isInteger(row[0]) || row[0] < 1) return `frames count from 1, but found ${row[0]}`;
  return Number.isInteger(row[1]) ? undefined : `the identity ${row[1]} is not a whole number`;
}

/** Reads MOTChallenge text, in the order of its frames. */
export async function readMotRows(path: string): Promise<MotRow[]> {
  const seen = new Set<string>();
  let columns: number | undefined;
  const check = (row: number[]) => {
    if (isEmpty(row)) return undefined;
    const key = `identity ${row[1]} is on frame ${row[0]}`;
    if (seen.has(key)) return `${key} twice`;
    seen.add(key);
    return faultOf(row, (columns ??= row.length));
  };
  return (await readRows(path, check, HEADER))
    .filter((row) => !isEmpty(row))
    .map(([frame, id, x, y, width, height, flag, ...rest]) => {
      // MOT15 ends a row with a position in the world, where later sets have class and visibility.
      const [category = PEDESTRIAN, visibility = -1] = rest.length > 2 ? [] : rest;
      return {
        frame: frame - 1,
        id,
        box: { x, y, width, height },
        ignored: flag === 0,
        category: category > 0 ? category : PEDESTRIAN,
        visibility: visibility >= 0 ? visibility : undefined,
      };
    })
    .sort((a, b) => a.frame - b.frame);
}
