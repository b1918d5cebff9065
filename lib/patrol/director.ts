import {
  advance,
  type Authority,
  consentOf,
  type Effect,
  followRefusal,
  type Input,
  WATCHING,
} from './authority.js';
import type { Clock } from './clock.js';
import type { Config } from './config.js';
import { isInside } from './control/fence.js';
import { type Clearance, STILL } from './control/follow.js';
import { length } from './control/geometry.js';
import { REPEATS } from './mavlink/gimbal.js';
import type { Vehicle } from './mavlink/vehicle.js';
import { isUnderWay } from './modes.js';
import type { PickedTarget } from './picked-target.js';
import type { Situation } from './situation.js';
import { type PatrolState, PILOT, type Report } from './state.js';

export interface DirectorHost {
  allowMotion: boolean;
  target(): PickedTarget | undefined;
  report: Report;
  /** Called when the pilot throws the consent switch off. */
  onWithdrawn(): void;
}

/** Gives `authority.ts` the facts and carries out its effects. It is the only sender of motion. */
export class FlightDirector {
  #authority: Authority = WATCHING;

  constructor(
    private readonly vehicle: Vehicle,
    private readonly clock: Clock,
    private readonly config: Config,
    private readonly host: DirectorHost,
  ) {
    vehicle.onHeartbeat = () => this.handle({ type: 'heard' });
    vehicle.onModeRefused = (why) => this.handle({ type: 'mode-refused', why });
    vehicle.radio.onSwitch = (on) => {
      if (!on) host.onWithdrawn();
      const refusal = this.handle({ type: on ? 'follow' : 'withdraw', by: PILOT });
      if (refusal) host.report('refused', PILOT, refusal);
    };
    if (!vehicle.gimbal) return;
    vehicle.gimbal.onTaken = (by, why) => this.handle({ type: 'gimbal-taken', by, why });
    vehicle.gimbal.onRefused = (by, why) => {
      host.report('refused', by, why);
      this.handle({ type: 'gimbal-taken', by, why });
    };
  }

  get state(): Pick<PatrolState, 'phase' | 'refusal' | 'consent' | 'ended'> {
    const authority = this.#authority;
    const left = 'consent' in authority ? authority.consent.expires - this.clock.now() : undefined;
    return {
      phase: authority.phase,
      refusal: followRefusal(authority, this.situation),
      consent: left,
      ended: 'consent' in authority ? undefined : authority.ended,
    };
  }

  /** Whether the service has neither the drone nor a change of mode under way. */
  get isSettled(): boolean {
    return this.#authority.phase === 'watching' && !isUnderWay(this.#authority.changes);
  }

  get isPointing(): boolean {
    return this.#authority.pointing;
  }

  get hasConsent(): boolean {
    return 'consent' in this.#authority;
  }

  /** Leave for the controller to work out a velocity. Whether that is sent is decided later. */
  get clearance(): Clearance | undefined {
    const [consent, { fence }] = [consentOf(this.#authority), this.vehicle.telemetry];
    const engaged = this.#authority.phase !== 'engaging';
    return engaged && consent && fence ? { fence, height: consent.height } : undefined;
  }

  /** Does all its sending before it returns. Gives the reason if an order is refused. */
  handle(input: Input): string | undefined {
    const { state, effects } = advance(this.#authority, { ...input, situation: this.situation });
    this.#authority = state;
    for (const effect of effects) this.#send(effect);
    // Reports come last, since a listener may give the next order.
    for (const effect of effects) {
      if (effect.type === 'report') this.host.report(effect.event, effect.by, effect.detail);
    }
    return effects.find((effect) => effect.type === 'refuse')?.why;
  }

  #send(effect: Effect): void {
    const { vehicle } = this;
    const command = () => this.host.target()?.command() ?? STILL;
    switch (effect.type) {
      case 'request':
        return vehicle.requestMode(effect.mode);
      case 'gimbal':
        if (effect.how === 'point') return vehicle.gimbal?.turn(command().gimbal);
        return vehicle.gimbal?.release(effect.how === 'return');
      case 'fly':
        for (let left = effect.how === 'brake' ? REPEATS : 1; left > 0; left--) {
          vehicle.fly(effect.how === 'follow' ? command() : STILL);
        }
    }
  }

  get situation(): Situation {
    const [now, { config, vehicle }] = [this.clock.now(), this];
    const { fence } = vehicle.telemetry;
    const { position, velocity } = vehicle.telemetry.motionAt(now) ?? {};
    const fault = vehicle.parameters.checks.find(({ status }) => status === 'fault');
    const outside = position && fence && !isInside(fence, position);
    return {
      now,
      config,
      heartbeat: vehicle.heartbeat,
      forbidden: firstOf(
        !this.host.allowMotion && 'motion is not allowed: start with --allow-motion',
        vehicle.conflict,
        vehicle.heartbeat && !vehicle.listened && 'still listening for other autopilots',
      ),
      hazard: firstOf(
        fault && `${fault.topic} ${fault.detail}`,
        vehicle.gimbal?.fault,
        outside && 'the drone is outside the fence',
      ),
      unready: firstOf(
        vehicle.blindness,
        !position && 'the position is stale',
        !fence && 'the home position is unknown',
      ),
      height: position && -position[2],
      speed: velocity && length(velocity),
      target: this.host.target(),
    };
  }
}

const firstOf = (...reasons: (string | false | undefined)[]) =>
  reasons.find((reason) => typeof reason === 'string');
