/** A seeded generator whose whole state is one 32-bit integer, so that it can be saved. */
export class Random {
  constructor(public state: number) {}

  /** Uniform in [0, 1): a Weyl sequence through an avalanche mix. */
  uniform(): number {
    this.state = (this.state + 0x9e3779b9) >>> 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  between(lowest: number, highest: number): number {
    return lowest + (highest - lowest) * this.uniform();
  }
}
