import type { Alert } from './alert.js';

/** Delivers one alert, and resolves once the receiver has acknowledged it. */
export type Channel = (alert: Alert, signal: AbortSignal) => Promise<void>;

/** The receiver answered, and would not take this alert. It may take another. */
export class Rejection extends Error {}

export const withoutPicture = (alert: Alert): Alert => ({ ...alert, picture: undefined });
