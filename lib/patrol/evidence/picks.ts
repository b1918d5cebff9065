import { incidentId } from '../incident-id.js';
import { type PatrolState, type Stamp, UNATTENDED } from '../state.js';
import type { View } from '../view.js';
import type { Facts } from './record.js';
import type { Sighted } from './recording.js';

/** Seconds for the detector to tie a target to a rule's incident. */
const APART = 1;
/** Seconds out of sight that close the incident. */
const LONGEST_LOSS = 30;

/** Makes an incident of a target that someone picks, unless a rule's incident already shows it. */
export class PickIncidents {
  #pick?: { id?: number; by: string; apartSince?: number };
  #open?: Facts;

  constructor(
    private readonly stampAt: (uptime: number) => Stamp,
    private readonly record: (facts: Facts, sighted?: Sighted) => void,
  ) {}

  picked(id: number | undefined, by: string, uptime: number): void {
    this.close('another target was picked', uptime);
    this.#pick = by === UNATTENDED ? undefined : { id, by };
  }

  see(view: View, { uptime, target, phase }: PatrolState): void {
    const [pick, { result }] = [this.#pick, view];
    if (!pick) return;
    if (target?.id !== pick.id) return this.close('the target was dropped', uptime);
    if (result?.status !== 'tracking') {
      if (uptime - (this.#open?.seen.uptime ?? uptime) > LONGEST_LOSS)
        this.close('it was no longer seen', uptime);
      return;
    }
    pick.apartSince = target?.incident ? undefined : (pick.apartSince ?? uptime);
    if (!this.#open && uptime - (pick.apartSince ?? uptime) < APART) return;

    const seen = this.stampAt(uptime);
    const before = this.#open ?? {
      id: incidentId(seen),
      pickedBy: pick.by,
      opened: seen,
      followed: false,
    };
    const place = target?.ground && {
      latitude: target.ground.latitude,
      longitude: target.ground.longitude,
    };
    this.#open = { ...before, seen, place, followed: before.followed || phase === 'following' };
    this.record(this.#open, { view, box: result.box });
  }

  close(why: string, uptime: number): void {
    if (this.#open) this.record({ ...this.#open, closed: this.stampAt(uptime), why });
    this.#open = undefined;
  }
}
