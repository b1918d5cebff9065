import type { H264Format, H264Packet } from '../../video/h264/packet.js';
import { RtpSender } from '../../video/h264/rtp.js';
import type { Patrol } from '../patrol.js';
import { parseStream, type VideoSettings } from './settings.js';

export interface GroundStream {
  send(packet: H264Packet): void;
  close(): void;
}

/** Sends the video to the ground station, and announces it over MAVLink. Nothing unless it is configured. */
export function openGroundStream(
  patrol: Patrol,
  { stream: uri, frameRate, kilobits }: VideoSettings,
  onSent: (error: Error | null) => void,
): GroundStream | undefined {
  const address = uri && parseStream(uri);
  if (!address) return undefined;
  const sender = new RtpSender(address.host, address.port, onSent);
  let announced: H264Format | undefined;
  return {
    send(packet) {
      const { width, height } = packet.format;
      if (announced !== packet.format)
        patrol.announceStream({ uri, width, height, frameRate, bitRate: 1000 * kilobits });
      announced = packet.format;
      sender.send(packet);
    },
    close() {
      patrol.announceStream(undefined);
      sender.close();
    },
  };
}
