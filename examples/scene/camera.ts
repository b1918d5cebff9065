import type { Point } from '../../lib/support/box.js';
import type { Canvas } from './canvas.js';

/** One frame's view of the land: shifted, turned and scaled. */
export class Camera {
  readonly #cos: number;
  readonly #sin: number;

  constructor(
    readonly width: number,
    readonly height: number,
    private readonly centre: Point,
    turn: number,
    readonly zoom: number,
  ) {
    this.#cos = Math.cos(turn) / zoom;
    this.#sin = Math.sin(turn) / zoom;
  }

  toLand({ x, y }: Point): Point {
    const [u, v] = [x - this.width / 2, y - this.height / 2];
    return {
      x: this.centre.x + this.#cos * u - this.#sin * v,
      y: this.centre.y + this.#sin * u + this.#cos * v,
    };
  }

  toFrame({ x, y }: Point): Point {
    const [u, v] = [(x - this.centre.x) * this.zoom ** 2, (y - this.centre.y) * this.zoom ** 2];
    return {
      x: this.width / 2 + this.#cos * u + this.#sin * v,
      y: this.height / 2 - this.#sin * u + this.#cos * v,
    };
  }

  /** The land as RGB, sampled bilinearly. */
  shoot(land: Canvas): Uint8Array {
    const { width, height } = this;
    const [cos, sin, pitch] = [this.#cos, this.#sin, land.width];
    const texels = new Int32Array(land.data.buffer);
    const rgb = new Uint8Array(width * height * 3);
    for (let row = 0, to = 0; row < height; row++) {
      const start = this.toLand({ x: 0.5, y: row + 0.5 });
      for (let column = 0; column < width; column++) {
        // In 256ths of a pixel.
        const x = ((start.x - 0.5 + cos * column) * 256) | 0;
        const y = ((start.y - 0.5 + sin * column) * 256) | 0;
        const at = (y >> 8) * pitch + (x >> 8);
        const upper = mixTexels(texels[at], texels[at + 1], x & 255);
        const lower = mixTexels(texels[at + pitch], texels[at + pitch + 1], x & 255);
        const texel = mixTexels(upper, lower, y & 255);
        rgb[to++] = texel;
        rgb[to++] = texel >> 8;
        rgb[to++] = texel >> 16;
      }
    }
    return rgb;
  }
}

/** Mixes packed colours by a share of 256: red and blue in one product, green in another. */
function mixTexels(a: number, b: number, share: number): number {
  const redBlue = Math.imul(a & 0xff00ff, 256 - share) + Math.imul(b & 0xff00ff, share);
  const green = Math.imul(a & 0xff00, 256 - share) + Math.imul(b & 0xff00, share);
  return (((redBlue + 0x800080) >> 8) & 0xff00ff) | (((green + 0x8000) >> 8) & 0xff00);
}
