/** A step in a long job, such as fetching the backbone or building a plan. */
export interface Progress {
  /** What is being done, in words for a person. */
  task: string;
  done: number;
  /** Absent when the length of the job is unknown. */
  total?: number;
}

export type OnProgress = (progress: Progress) => void;
