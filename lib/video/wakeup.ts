/** Lets one task sleep until another has changed something. The sleeper then looks again. */
export class Wakeup {
  #wake?: () => void;

  wait(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  wake(): void {
    this.#wake?.();
  }
}
