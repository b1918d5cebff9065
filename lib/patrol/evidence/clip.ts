import { Mp4Muxer } from '../../video/h264/mp4.js';
import type { H264Packet } from '../../video/h264/packet.js';
import { messageOf } from '../../support/errors.js';
import type { Draft } from './draft.js';

/** Seconds of video from before an incident. */
const LEAD = 5;
/** Seconds by which the frame that opens an incident can be older than the newest. */
const LATEST_OPENING = 5;

/** The last seconds of video, from a keyframe. */
export class RecentVideo {
  #packets: H264Packet[] = [];

  add(packet: H264Packet): void {
    if (packet.key) this.#packets = this.before(packet.time - LATEST_OPENING);
    this.#packets.push(packet);
  }

  /** From `LEAD` seconds before a time, or as early as there is, up to now. */
  before(time: number): H264Packet[] {
    const first = this.#packets.findLastIndex((packet) => packet.key && packet.time <= time - LEAD);
    return this.#packets.slice(Math.max(first, 0));
  }
}

export interface ClipOptions {
  /** When the incident opened, on the packets' clock. */
  opened: number;
  frameRate: number;
  minutes: number;
  /** Why no more can be stored. */
  refusal(): string | undefined;
}

/** One incident's video. */
export class Clip {
  #run?: { muxer: Mp4Muxer; first: H264Packet };
  #closing?: Promise<void>;

  constructor(
    private readonly draft: Draft,
    private readonly options: ClipOptions,
  ) {}

  add(packet: H264Packet): void {
    if (this.#closing || !(this.#run || packet.key)) return;
    const { muxer, first } = (this.#run ??= this.#start(packet));
    const videoCut = packet.key && this.#reasonToEnd(packet, first);
    if (!videoCut) return muxer.add(packet);
    this.draft.update({ videoCut });
    void this.close();
  }

  async close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#run?.muxer.close()).catch((error: unknown) =>
      this.draft.update({ videoCut: this.draft.record.videoCut ?? messageOf(error) }),
    );
    await this.#closing;
  }

  #start(first: H264Packet) {
    const round = (seconds: number) => Number(seconds.toFixed(3));
    const lead = round(this.options.opened - first.time);
    const muxer = new Mp4Muxer(this.options.frameRate, (fragment, seconds) =>
      this.draft.addVideo(fragment, round(seconds), lead),
    );
    return { muxer, first };
  }

  #reasonToEnd({ time, format }: H264Packet, first: H264Packet): string | undefined {
    const { opened, minutes, refusal } = this.options;
    if (time - opened > 60 * minutes) return 'it reached evidence.minutes';
    return format.record.equals(first.format.record) ? refusal() : "the camera's format changed";
  }
}
