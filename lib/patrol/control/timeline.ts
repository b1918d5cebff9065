const KEPT_SECONDS = 10;

/** The recent values of something measured, so that a frame can be matched with its moment. */
export class Timeline<T> {
  readonly #samples: { time: number; value: T; life: number }[] = [];

  /** A sample stands for at most `life` seconds on either side of it. */
  constructor(
    private readonly life: number,
    private readonly between: (from: T, to: T, share: number) => T,
  ) {}

  add(time: number, value: T, life = this.life): void {
    this.#samples.push({ time, value, life });
    while (this.#samples[1]?.time < time - KEPT_SECONDS) this.#samples.shift();
  }

  /** Nothing, if no sample is near enough. */
  at(time: number): T | undefined {
    const index = this.#samples.findLastIndex((sample) => sample.time <= time);
    const [before, after] = [this.#samples[index], this.#samples[index + 1]].map((sample) =>
      sample && Math.abs(sample.time - time) <= sample.life ? sample : undefined,
    );
    if (!before || !after) return (before ?? after)?.value;
    const share = (time - before.time) / (after.time - before.time);
    return this.between(before.value, after.value, share);
  }
}
