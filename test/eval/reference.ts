import { expect, type TestContext } from 'vitest';
import { needPython, python } from '../support/python.js';

const closeTo = (_key, value) => (typeof value === 'number' ? expect.closeTo(value, 9) : value);

/** What pycocotools or TrackEval gives for some files, as matchers of nine digits. */
export async function referenceScores(context: TestContext, ...args: string[]) {
  needPython(context);
  return JSON.parse((await python('test/eval/reference_scores.py', ...args)).stdout, closeTo);
}
