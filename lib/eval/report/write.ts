import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { writeAtomically } from '../../support/files.js';
import type { OnProgress } from '../../support/progress.js';
import { validate } from '../../support/validate.js';
import type { Dataset } from '../datasets/open.js';
import type { Score } from '../score.js';
import { stripsOf } from './strips.js';

export interface ReportOptions {
  /** How many sequences get a strip of frames; 12 unless given. The hardest are chosen. */
  strips?: number;
  onProgress?: OnProgress;
}

const optionsSchema = z.strictObject({
  strips: z.int().min(0).default(12),
  onProgress: z.function().optional(),
});

/** A report replaces only a web page, so never footage, an annotation, a result or a model. */
export async function checkReportPath(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return;
  if (found.isFile()) {
    const start = await text(createReadStream(path, { end: 255 }));
    if (/^\s*(<!doctype html|<html|$)/i.test(start)) return;
  }
  throw new RangeError(`Cannot write the report to ${path}: it exists and is not an HTML page`);
}

/** Writes one HTML file that needs no other file, no network and no script. */
export async function writeReport(
  path: string,
  dataset: Dataset,
  scores: Score[],
  options: ReportOptions = {},
): Promise<void> {
  const { strips: count } = validate('options', optionsSchema, options);
  await checkReportPath(path);
  const strips = await stripsOf(dataset, scores, count, options.onProgress);
  // The plotting library is slow to load, and only this needs it.
  const { renderPage } = await import('./page.js');
  await writeAtomically(path, renderPage(dataset, scores, strips));
}
