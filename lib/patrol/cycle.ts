import type { Clock } from './clock.js';
import type { Config } from './config.js';
import { isInside } from './control/fence.js';
import { type Clearance, type Command, STILL } from './control/follow.js';
import type { Mode } from './mavlink/autopilots.js';
import { REPEATS } from './mavlink/gimbal.js';
import type { Heartbeat, Vehicle } from './mavlink/vehicle.js';
import { type Phase, type Report, SELF } from './state.js';

/** What the cycle knows of the present pick. */
export interface Quarry {
  /** When the last frame arrived in which it was being tracked. */
  readonly seen: number;
  /** Whether the latest status is `tracking`. */
  readonly tracked: boolean;
  /** The same, in a frame that has not expired. */
  readonly inSight: boolean;
  /** The command to send now, which is zero once its frame has expired. */
  command(): Command;
}

/** Seconds out of sight after which what is found may be someone else. */
const LONGEST_GAP = 2;
/** Seconds that the autopilot has to change mode. Until then that mode is taken for our doing. */
const MODE_TIMEOUT = 5;
const PILOT = 'pilot';

/** Decides who is in charge, and is the only sender of motion. */
export class Cycle {
  phase: Phase = 'watching';
  #quarry?: Quarry;
  #consent?: { expires: number; height: number; seen: number };
  #asked?: { mode: Mode; until: number };
  /** Whether the camera is ours to point. A pick or consent begins it, and a takeover ends it. */
  #pointing = false;
  /** Since when setpoints have flowed without a break. */
  #streamingSince?: number;
  /** Whether following interrupted a mission, which alone may be resumed unasked. */
  #leftMission = false;

  constructor(
    private readonly vehicle: Vehicle,
    private readonly clock: Clock,
    private readonly config: Config,
    private readonly allowMotion: boolean,
    private readonly report: Report,
  ) {
    vehicle.onHeartbeat = (before) => this.#hear(vehicle.heartbeat, before);
    if (!vehicle.gimbal) return;
    vehicle.gimbal.onTaken = () => {
      this.#pointing = false;
      this.report('released', PILOT, 'another controller took the gimbal');
      this.#hold(PILOT, 'the gimbal was taken');
    };
  }

  get consentLeft(): number | undefined {
    return this.#consent && this.#consent.expires - this.clock.now();
  }

  /** Leave for the controller to fly, if a sighting that arrived at this time may use the consent. */
  clearance(arrived: number): Clearance | undefined {
    const [consent, { fence }] = [this.#consent, this.vehicle.telemetry];
    if (!consent || !fence || this.phase === 'engaging') return undefined;
    return arrived - consent.seen <= LONGEST_GAP ? { fence, height: consent.height } : undefined;
  }

  /** Why following may not begin, or be renewed. */
  get refusal(): string | undefined {
    const { gimbal, telemetry } = this.vehicle;
    const { minHeight, maxHeight } = this.config.limits;
    const unfit = this.#modeRefusal ?? this.#unsafeParameter;
    if (unfit) return unfit;
    if (gimbal?.found === false) return 'no gimbal manager answers';
    const position = telemetry.poseAt(this.clock.now())?.motion?.position;
    if (!position) return 'the attitude or the position is stale';
    if (!telemetry.fence) return 'the home position is unknown';
    if (!isInside(telemetry.fence, position)) return 'the drone is outside the fence';
    if (!this.#consent && !(-position[2] >= minHeight && -position[2] <= maxHeight)) {
      return `the drone is not between ${minHeight} and ${maxHeight} m up`;
    }
    if (!this.#quarry) return 'no target is picked';
    if (!this.#quarry.tracked) return 'the target is not in sight';
    if (!this.#quarry.inSight) return 'the video or the tracker is lagging';
    return this.#asked && !this.#consent ? 'a change of mode is under way' : undefined;
  }

  /** A new pick, or none. Either cancels the consent. */
  setQuarry(quarry: Quarry | undefined, by: string): void {
    this.#quarry = quarry;
    this.#pointing = this.allowMotion && quarry !== undefined;
    this.#hold(by, quarry ? 'a new target was picked' : 'told to stop');
    this.tick();
  }

  /** Gives or renews consent. Returns the reason if it is refused. */
  follow(by: string): string | undefined {
    const { refusal } = this;
    const now = this.clock.now();
    const position = this.vehicle.telemetry.motionAt(now)?.position;
    if (refusal || !position || !this.#quarry) return refusal;
    const renewed = this.#consent;
    const { consentSeconds } = this.config.follow;
    const height = renewed?.height ?? -position[2];
    this.#consent = { expires: now + consentSeconds, height, seen: this.#quarry.seen };
    this.#pointing = true;
    if (!renewed) this.phase = 'engaging';
    this.report('consent', by, `${renewed ? 'renewed' : 'given'} for ${consentSeconds} s`);
    this.tick();
    return undefined;
  }

  /** Hands the drone back to its mission. Returns the reason if it is refused. */
  resume(by: string, why?: string): string | undefined {
    const { minHeight } = this.config.limits;
    const height = -(this.vehicle.telemetry.motionAt(this.clock.now())?.position[2] ?? NaN);
    // On the ground, a mission would begin with a take-off.
    const grounded =
      height >= minHeight ? undefined : `the drone is not known to be ${minHeight} m up`;
    const refusal = this.#modeRefusal ?? grounded;
    if (refusal) return refusal;
    this.#consent = undefined;
    this.#pointing = false;
    const { mode } = this.vehicle.heartbeat ?? {};
    this.phase = mode === 'mission' ? 'watching' : 'holding';
    this.#send();
    if (mode !== 'mission' || this.#asked) this.#request('mission');
    this.report('resumed', by, why);
    return undefined;
  }

  /** Stops all motion, for good. It does all its sending before it returns. */
  end(why: string): void {
    this.#quarry = undefined;
    this.#pointing = false;
    if (this.#consent) this.#brake();
    this.vehicle.gimbal?.release();
    this.#hold(SELF, why);
  }

  tick(): void {
    const now = this.clock.now();
    if (this.#asked && now > this.#asked.until) {
      const { mode } = this.#asked;
      this.#asked = undefined;
      this.report('refused', 'autopilot', `it did not enter the ${mode} mode`);
      if (this.phase === 'engaging') this.#hold(SELF, 'the mode was refused');
    }
    this.#review(now);
    this.#send();
  }

  get #modeRefusal(): string | undefined {
    const { heartbeat } = this.vehicle;
    if (!this.allowMotion) return 'motion is not allowed: start with --allow-motion';
    if (!heartbeat) return 'no autopilot is heard';
    if (!heartbeat.autopilot) return 'the vehicle is not a PX4 or ArduPilot multicopter';
    if (!heartbeat.armed) return 'the drone is not armed';
    if (heartbeat.failsafe) return 'the autopilot is in a failsafe';
    return heartbeat.mode ? undefined : `the pilot or a failsafe has it, in ${heartbeat.modeName}`;
  }

  get #unsafeParameter(): string | undefined {
    const fault = this.vehicle.parameterChecks.find(({ status }) => status === 'fault');
    return fault && `${fault.topic} ${fault.detail}`;
  }

  /** Moves between the phases that have consent, or ends it. */
  #review(now: number): void {
    const [consent, quarry, { heartbeat, telemetry }] = [this.#consent, this.#quarry, this.vehicle];
    if (!consent || !quarry || !heartbeat?.autopilot) return;
    const { searchSeconds, onLoss } = this.config.follow;
    const [position, { fence }] = [telemetry.motionAt(now)?.position, telemetry];
    const unsafe = this.#unsafeParameter;
    if (unsafe) return this.#hold(SELF, unsafe);
    if (now > consent.expires) return this.#hold(SELF, 'consent expired');
    if (position && fence && !isInside(fence, position)) {
      return this.#hold(SELF, 'the drone is outside the fence');
    }
    if (quarry.seen - consent.seen > LONGEST_GAP) {
      return this.#hold(SELF, 'the target was found again, and needs consent afresh');
    }
    consent.seen = quarry.seen;
    if (!quarry.inSight && now - quarry.seen > searchSeconds) {
      const why = 'the target was not found';
      const resume = onLoss === 'resume' && this.#leftMission;
      if (!resume || this.resume(SELF, why)) this.#hold(SELF, why);
      return;
    }
    if (heartbeat.mode === 'guided') {
      const began = this.phase === 'engaging';
      this.phase = quarry.inSight ? 'following' : 'searching';
      if (began) this.report('following', SELF);
    } else if (!this.#asked && now - (this.#streamingSince ?? now) >= heartbeat.autopilot.priming) {
      this.#request('guided');
    }
  }

  #send(): void {
    const { heartbeat, gimbal } = this.vehicle;
    const command = this.#quarry?.command() ?? STILL;
    if (this.#pointing && heartbeat) gimbal?.turn(command.gimbal);
    else gimbal?.release();

    // PX4 lets no one select Offboard, the pilot included, unless setpoints already flow.
    const priming = this.#pointing && heartbeat?.armed && heartbeat.autopilot?.priming;
    const streaming = heartbeat?.mode === 'guided' ? this.phase !== 'watching' : priming;
    this.#streamingSince = streaming ? (this.#streamingSince ?? this.clock.now()) : undefined;
    if (streaming) this.vehicle.fly(this.phase === 'following' ? command : STILL);
  }

  #brake(): void {
    if (this.vehicle.heartbeat?.mode !== 'guided') return;
    for (let i = 0; i < REPEATS; i++) this.vehicle.fly(STILL);
  }

  #request(mode: Mode): void {
    this.#asked = { mode, until: this.clock.now() + MODE_TIMEOUT };
    this.vehicle.requestMode(mode);
  }

  /** Ends the consent. If the drone was ours, it is stopped and left to hold. */
  #hold(by: string, why: string): void {
    if (!this.#consent) return;
    this.#consent = undefined;
    this.vehicle.withdrawMode();
    const mode = this.vehicle.heartbeat?.mode;
    this.phase = mode === 'guided' || mode === 'hold' ? 'holding' : 'watching';
    if (mode === 'guided') {
      this.vehicle.fly(STILL);
      this.#request('hold');
    }
    this.report(this.phase === 'holding' ? 'holding' : 'released', by, why);
  }

  /** Lets go of everything, and asks for no mode. */
  #release(by: string, why: string): void {
    const involved = this.#pointing || this.phase !== 'watching';
    this.#consent = this.#asked = undefined;
    this.#pointing = false;
    this.phase = 'watching';
    this.vehicle.withdrawMode();
    this.vehicle.gimbal?.release();
    if (involved) this.report('released', by, why);
  }

  #hear(now: Heartbeat | undefined, before: Heartbeat | undefined): void {
    if (!now) {
      if (this.#consent) this.vehicle.fly(STILL);
      this.#release(SELF, 'the link was lost');
      return this.report('link-lost', SELF);
    }
    // The mode in which the drone is found is no one's consent.
    if (!before)
      return this.report(
        'link-up',
        SELF,
        `${now.autopilot?.name ?? 'unknown vehicle'}, ${now.modeName}`,
      );
    if (now.customMode !== before.customMode) this.#changeMode(now, before);
    if ((now.failsafe && !before.failsafe) || (before.armed && !now.armed)) {
      if (this.#consent) this.#brake();
      this.#release(PILOT, now.armed ? 'a failsafe began' : 'the drone was disarmed');
    }
  }

  #changeMode({ mode, modeName }: Heartbeat, before: Heartbeat): void {
    const asked = this.#asked?.mode;
    // Guided may come late, after its consent has gone and another mode has been asked for.
    const ours = asked !== undefined && (mode === asked || mode === 'guided');
    if (mode === asked || !ours) this.#asked = undefined;
    if (before.mode === 'mission') this.#leftMission = mode === 'guided';
    else if (!ours) this.#leftMission = false;
    this.report('mode', ours ? SELF : PILOT, modeName);

    if (mode !== 'guided') {
      if (!ours) this.#release(PILOT, `the mode was changed to ${modeName}`);
      else this.phase = mode === 'hold' ? 'holding' : 'watching';
    } else if (this.#consent) {
      this.tick();
    } else if (ours) {
      this.phase = 'holding';
      if (asked === 'guided') this.#request('hold');
    } else {
      // Unless our own setpoints let it in, a refused Guided is left to whoever selected it.
      this.phase = this.#streamingSince === undefined ? 'watching' : 'holding';
      const refusal = this.#quarry && this.follow(PILOT);
      if (refusal) this.report('refused', PILOT, refusal);
    }
  }
}
