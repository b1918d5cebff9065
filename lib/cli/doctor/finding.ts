import { messageOf } from '../../support/errors.js';

/** A `warning` costs speed or a feature. A `fault` stops tracking. Both come with their fix. */
export interface Finding {
  topic: string;
  status: 'ok' | 'warning' | 'fault';
  detail: string;
  fix?: string;
  /** The figures behind `detail`, for programs. */
  data?: object;
}

export function ok(topic: string, detail: string, data?: object): Finding {
  return { topic, status: 'ok', detail, data };
}

export function warning(topic: string, detail: string, fix: string): Finding {
  return { topic, status: 'warning', detail, fix };
}

export function fault(topic: string, detail: string, fix: string): Finding {
  return { topic, status: 'fault', detail, fix };
}

export const REPORT_IT = 'Report it, with the output of `kestrel doctor --json`.';

/** The library's messages give the cause in their first sentence, and the fix after it. */
export function explained(topic: string, problem: unknown, otherwise = REPORT_IT): Finding {
  const [, detail, fix] = /^(.*?)(?:\. +([A-Z`].*))?$/s.exec(messageOf(problem)) ?? [];
  return fault(topic, detail, fix ?? otherwise);
}
