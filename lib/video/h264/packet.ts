import type { Extent } from '../../support/box.js';

/** What a decoder must know before the first picture. */
export interface H264Format extends Extent {
  /** An AVCDecoderConfigurationRecord of ISO/IEC 14496-15. */
  record: Buffer;
}

/** One picture. Pictures are never reordered. */
export interface H264Packet {
  format: H264Format;
  /** NAL units, each after its length in four bytes. */
  data: Buffer;
  key: boolean;
  /** In seconds. */
  time: number;
}

export function nalUnitsOf({ data }: H264Packet): Buffer[] {
  const units: Buffer[] = [];
  for (let at = 0; at < data.length;) {
    const end = at + 4 + data.readUInt32BE(at);
    units.push(data.subarray(at + 4, end));
    at = end;
  }
  return units;
}

/** The sequence parameter sets, then the picture parameter sets. */
export function parameterSetsOf({ record }: H264Format): Buffer[] {
  const sets: Buffer[] = [];
  let at = 5;
  for (const countMask of [0x1f, 0xff]) {
    for (let count = record[at++] & countMask; count > 0; count--) {
      const end = at + 2 + record.readUInt16BE(at);
      sets.push(record.subarray(at + 2, end));
      at = end;
    }
  }
  return sets;
}
