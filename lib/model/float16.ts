/** Scaled by this, a float32's exponent and leading bits are a float16's, subnormal ones included. */
const REBIAS = 2 ** -112;
const INFINITY = 0x7c00;

let table: Float32Array | undefined;

function everyValue(): Float32Array {
  const values = new Float32Array(2 ** 16);
  const bits = new Uint32Array(values.buffer);
  for (let half = 0; half < 0x8000; half++) {
    bits[half] = (half << 13) | (half < INFINITY ? 0 : 0x7f800000);
    values[half] /= REBIAS;
    values[half | 0x8000] = -values[half];
  }
  return values;
}

export function fromFloat16(halves: Uint16Array): Float32Array {
  const known = (table ??= everyValue());
  const values = new Float32Array(halves.length);
  for (let i = 0; i < halves.length; i++) values[i] = known[halves[i]];
  return values;
}

export function allFinite16(halves: Uint16Array): boolean {
  for (let i = 0; i < halves.length; i++) if ((halves[i] & INFINITY) === INFINITY) return false;
  return true;
}

/** Exact for values that came from float16. Others are rounded towards zero. */
export function toFloat16(values: Float32Array): Uint16Array {
  const bits = new Uint32Array(values.map((value) => value * REBIAS).buffer);
  return new Uint16Array(
    bits.map((word) => ((word >>> 16) & 0x8000) | Math.min((word & 0x7fffffff) >>> 13, INFINITY)),
  );
}
