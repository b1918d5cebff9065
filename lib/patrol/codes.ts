import type { ErrorCode } from '../support/errors.js';

/** A request cannot be obeyed now; the message says why. */
export const REFUSED = 'REFUSED' as ErrorCode;
/** The MAVLink connection could not be opened. */
export const LINK_FAILED = 'LINK_FAILED' as ErrorCode;
