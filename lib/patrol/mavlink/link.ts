import {
  minimal,
  type MavLinkData,
  type MavLinkDataConstructor,
  MavLinkPacketSplitter,
  MavLinkProtocolV1,
  MavLinkProtocolV2,
} from 'node-mavlink';
import type { Signing } from './signing.js';
import type { Reader, Transport } from './transport.js';

export const COMPONENT = { autopilot: 1, companion: 191 } as const;

/** A message's fields, with enumerations as the plain numbers that the wire has. */
export type Fields<T> = { [K in keyof T]: T[K] extends number ? number : T[K] };

export interface Sender {
  system: number;
  component: number;
}

type Handler = (payload: Buffer, sender: Sender) => void;

/** Bytes without one packet after which a stream's unread rest is thrown away. */
const MOST_NOISE = 4096;
const [V1, V2] = [new MavLinkProtocolV1(), new MavLinkProtocolV2()];

const heartbeatOf = (type: minimal.MavType) => ({
  type,
  autopilot: minimal.MavAutopilot.INVALID,
  systemStatus: minimal.MavState.ACTIVE,
  mavlinkVersion: 3,
});

/** The library's splitter, called directly so that a packet is handled as it arrives. */
class Splitter extends MavLinkPacketSplitter {
  #found: Buffer[] = [];

  override push({ buffer }: { buffer: Buffer }): boolean {
    return this.#found.push(buffer) > 0;
  }

  split(bytes: Buffer): Buffer[] {
    this._transform(bytes, 'buffer', () => undefined);
    return this.#found.splice(0);
  }
}

/** Messages over a transport, for the components of one system. */
export class Link {
  system = 1;
  readonly #handlers = new Map<number, Handler[]>();
  readonly #sequence = new Uint8Array(256);
  #closed = false;

  constructor(
    private readonly transport: Transport,
    private readonly signing?: Signing,
  ) {
    transport.newReader = () => this.#newReader();
  }

  on<T extends MavLinkData>(
    Kind: MavLinkDataConstructor<T>,
    handle: (message: Fields<T>, sender: Sender, payload: Buffer) => void,
  ): void {
    const handler: Handler = (payload, sender) =>
      handle(V2.data(payload, Kind) as Fields<T>, sender, payload);
    this.#handlers.set(Kind.MSG_ID, [...(this.#handlers.get(Kind.MSG_ID) ?? []), handler]);
  }

  send<T extends MavLinkData>(
    component: number,
    Kind: MavLinkDataConstructor<T>,
    fields: Partial<Fields<T>>,
  ): void {
    if (!this.#closed) this.transport.send(this.#pack(component, Kind, fields));
  }

  #pack<T extends MavLinkData>(
    component: number,
    Kind: MavLinkDataConstructor<T>,
    fields: Partial<Fields<T>>,
  ): Buffer {
    const flags = this.signing ? MavLinkProtocolV2.IFLAG_SIGNED : 0;
    const packet = new MavLinkProtocolV2(this.system, component, flags).serialize(
      Object.assign(new Kind(), fields),
      this.#sequence[component]++,
    );
    return this.signing?.sign(packet) ?? packet;
  }

  /** The heartbeat of a component that is no autopilot. */
  beat(component: number, type: minimal.MavType): void {
    this.send(component, minimal.Heartbeat, heartbeatOf(type));
  }

  /** Sends and hears nothing more. The transport is its owner's to close. */
  close(): void {
    this.#closed = true;
  }

  #newReader(): Reader {
    let [splitter, noise] = [new Splitter(), 0];
    return (bytes, answer) => {
      const packets = splitter.split(bytes);
      noise = packets.length > 0 ? 0 : noise + bytes.length;
      if (noise > MOST_NOISE) [splitter, noise] = [new Splitter(), 0];
      return packets.filter((packet) => this.#receive(packet, answer)).length > 0;
    };
  }

  #receive(packet: Buffer, answer?: (bytes: Buffer) => void): boolean {
    const protocol = packet[0] === MavLinkProtocolV2.START_BYTE ? V2 : V1;
    const { sysid, compid, msgid, incompatibilityFlags: flags } = protocol.header(packet);
    const signed = flags === MavLinkProtocolV2.IFLAG_SIGNED;
    if (this.#closed || (flags !== 0 && !signed)) return false;
    if (this.signing) {
      const verdict = signed && this.signing.judge(packet, sysid, compid);
      // An armed ArduPilot's signing time stands still until a signed packet moves it on.
      if (verdict === 'behind' && msgid === minimal.Heartbeat.MSG_ID) {
        const beat = heartbeatOf(minimal.MavType.ONBOARD_CONTROLLER);
        answer?.(this.#pack(COMPONENT.companion, minimal.Heartbeat, beat));
      }
      if (verdict !== 'good') return false;
    }
    for (const handler of this.#handlers.get(msgid) ?? []) {
      handler(protocol.payload(packet), { system: sysid, component: compid });
    }
    return true;
  }
}
