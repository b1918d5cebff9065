import { common } from 'node-mavlink';

/** An H.264 stream that a ground station can play. */
export interface VideoStream {
  /** `udp://HOST:PORT` for RTP, `mpegts://HOST:PORT` for MPEG-TS over UDP, `rtsp://…` or `tcp://…`. */
  uri: string;
  width: number;
  height: number;
  frameRate: number;
  /** Bits a second. */
  bitRate: number;
}

const { RTSP, RTPUDP, TCP_MPEG, MPEG_TS } = common.VideoStreamType;
const TYPES = new Map([
  ['udp:', RTPUDP],
  ['mpegts:', MPEG_TS],
  ['rtsp:', RTSP],
  ['tcp:', TCP_MPEG],
]);

/** The fields of `VIDEO_STREAM_INFORMATION`, which include those of `VIDEO_STREAM_STATUS`. */
export function describeStream({ uri, width, height, frameRate, bitRate }: VideoStream) {
  const { protocol, port, href } = new URL(uri);
  const type = TYPES.get(protocol);
  if (type === undefined) {
    throw new RangeError(`stream.uri: expected udp, mpegts, rtsp or tcp, but received ${protocol}`);
  }
  return {
    streamId: 1,
    count: 1,
    type,
    flags: common.VideoStreamStatusFlags.RUNNING,
    encoding: common.VideoStreamEncoding.H264,
    framerate: frameRate,
    resolutionH: width,
    resolutionV: height,
    bitrate: Math.round(bitRate),
    name: 'Kestrel',
    // For UDP, the protocol gives only the port on which the ground station should listen.
    uri: type === RTPUDP || type === MPEG_TS ? port : href,
  };
}
