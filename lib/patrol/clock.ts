/** Monotonic time. Every deadline runs on it, so the date may be wrong and a test may own it. */
export interface Clock {
  /** In seconds. */
  now(): number;
  /** Repeats a task until the returned function is called. */
  every(seconds: number, task: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now() / 1000,
  every(seconds, task) {
    const timer = setInterval(task, seconds * 1000);
    return () => clearInterval(timer);
  },
};
