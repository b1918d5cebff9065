export type ErrorCode =
  /** The tracker or frame is still in use by an earlier call. */
  | 'BUSY'
  /** The engine, tracker or frame has been closed. */
  | 'CLOSED'
  /** The engine could not be loaded, or could not build or run a graph. */
  | 'ENGINE_FAILED'
  /** A stated limit was passed. */
  | 'LIMIT'
  /** A model file or its backbone is not on this machine and could not be fetched. */
  | 'MODEL_MISSING'
  /** A model file or checkpoint is damaged or of an unsupported kind. */
  | 'MODEL_INVALID'
  /** A snapshot is damaged, or was made with another model. */
  | 'SNAPSHOT_INVALID'
  /** A data set, annotation or result file is missing or malformed. */
  | 'DATA_INVALID'
  /** A program that the job needs, such as ffmpeg, is not installed. */
  | 'TOOL_MISSING'
  /** A video could not be opened, read or written. */
  | 'VIDEO_FAILED'
  /** A video ended before it should have; the frames delivered so far are good. */
  | 'VIDEO_TRUNCATED'
  /** The patrol service cannot obey a request now; the message says why. */
  | 'REFUSED'
  /** The MAVLink connection could not be opened. */
  | 'LINK_FAILED';

/** Every failure other than misuse, which is a `TypeError` or a `RangeError`. */
export class KestrelError extends Error {
  override readonly name = 'KestrelError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
