const [FILE_HEADER, TAG_HEADER, TAG_TRAILER, VIDEO_HEADER] = [13, 11, 4, 5];
const VIDEO_TAG = 9;
const KEYFRAME = 1;
const KINDS = ['record', 'picture'] as const;

export interface VideoTag {
  kind: (typeof KINDS)[number];
  key: boolean;
  data: Buffer;
}

/**
 * The H.264 in an FLV stream. Both encoders can write FLV, and it states each picture's length, so a
 * picture is known to be whole without waiting for the next.
 */
export async function* readFlv(chunks: AsyncIterable<Buffer>): AsyncGenerator<VideoTag> {
  let rest = Buffer.alloc(0);
  let at = FILE_HEADER;
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    while (at + TAG_HEADER <= rest.length) {
      const end = at + TAG_HEADER + rest.readUIntBE(at + 1, 3);
      if (end > rest.length) break;
      const body = rest.subarray(at + TAG_HEADER, end);
      const kind = rest[at] === VIDEO_TAG && KINDS.at(body[1]);
      if (kind) yield { kind, key: body[0] >> 4 === KEYFRAME, data: body.subarray(VIDEO_HEADER) };
      at = end + TAG_TRAILER;
    }
    const used = Math.min(at, rest.length);
    [rest, at] = [rest.subarray(used), at - used];
  }
}
