import {
  EncodedPacket,
  EncodedVideoPacketSource,
  Mp4OutputFormat,
  NullTarget,
  Output,
} from 'mediabunny';
import type { H264Packet } from './packet.js';

/**
 * Packs H.264 into a fragmented MP4, with a fragment from each keyframe. The file plays when it is cut
 * after any fragment. Its first packet must be a keyframe.
 */
export class Mp4Muxer {
  readonly #source = new EncodedVideoPacketSource('avc');
  readonly #output: Output;
  #queue: Promise<void>;
  #start?: number;
  #seconds = 0;

  /** `onFragment` gets the file's next bytes, and its length in seconds with them. */
  constructor(
    private readonly frameRate: number,
    onFragment: (bytes: Buffer, seconds: number) => void,
  ) {
    const boxes: Buffer[] = [];
    const keep = (box: Uint8Array) => boxes.push(Buffer.from(box));
    const format = new Mp4OutputFormat({
      fastStart: 'fragmented',
      minimumFragmentDuration: 0,
      onFtyp: keep,
      onMoov: keep,
      onMoof: keep,
      onMdat: (box) => onFragment(Buffer.concat([...boxes.splice(0), box]), this.#seconds),
    });
    this.#output = new Output({ format, target: new NullTarget() });
    this.#output.addVideoTrack(this.#source);
    this.#queue = this.#output.start();
  }

  /** A failure is reported by `close`. */
  add({ format, data, key, time }: H264Packet): void {
    const seconds = time - (this.#start ??= time);
    const decoderConfig = {
      codec: `avc1.${format.record.toString('hex', 1, 4)}`,
      codedWidth: format.width,
      codedHeight: format.height,
      description: format.record,
    };
    const packet = new EncodedPacket(data, key ? 'key' : 'delta', seconds, 1 / this.frameRate);
    this.#queue = this.#queue.then(async () => {
      await this.#source.add(packet, { decoderConfig });
      this.#seconds = seconds + packet.duration;
    });
    this.#queue.catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.#queue;
    await this.#output.finalize();
  }
}
