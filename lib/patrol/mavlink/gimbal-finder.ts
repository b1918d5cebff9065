import type { Sender } from './link.js';

/** Ids up to this number a manager's own gimbals. A higher one is a MAVLink component. */
export const MOST_MOUNTS = 6;

export interface Manager {
  component: number;
  device: number;
}

/** Which of the gimbals on board carries the camera: the one that is named, or the lowest id. */
export class GimbalFinder {
  manager?: Manager;
  readonly #devices = new Set<number>();
  /** Without a manager, the first gimbal that reported. */
  #first?: number;

  constructor(private readonly named: number | undefined) {}

  get warning(): string | undefined {
    if (this.named || this.#devices.size < 2) return undefined;
    const all = [...this.#devices].sort((a, b) => a - b).join(' and ');
    return `gimbals ${all} are on board, and ${this.manager?.device} is used: set camera.gimbal`;
  }

  /** A gimbal that is `busy` is kept. PX4 gives the id 0 until it has found its own. */
  hearManager(component: number, device: number, busy: boolean): void {
    if (device > 0) this.#devices.add(device);
    const present = this.manager?.device;
    const lower = !present || (!busy && device > 0 && device < present);
    if (this.named ? device === this.named : lower) this.manager = { component, device };
  }

  /** Whether an attitude is that gimbal's. A MAVLink gimbal, or an old manager, gives the id 0. */
  isOurs(device: number, { component }: Sender): boolean {
    if (device === 0 && component === this.manager?.component) return true;
    const id = device || component;
    return id === (this.named ?? (this.manager?.device || (this.#first ??= id)));
  }
}
