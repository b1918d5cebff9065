export type { Alert } from './alerts/alert.js';
export { type AlertOptions, deliverAlerts } from './alerts/deliver.js';
export { checkAutopilot, checkCamera, checkPatrol } from './checks.js';
export type { Clock } from './clock.js';
export {
  checkWithoutAutopilot,
  type Config,
  type ConfigInput,
  parseConfig,
  readConfig,
} from './config.js';
export { type ConsoleOptions, type OperatorConsole, serveConsole } from './console/server.js';
export type { GroundTrack } from './control/estimate.js';
export type { Fence } from './control/fence.js';
export {
  type Clearance,
  type Command,
  FollowController,
  type Pose,
  type Sighting,
} from './control/follow.js';
export { type Lens, type Place, rotation, type Rotation, type Vector } from './control/geometry.js';
export { Evidence, type EvidenceOptions } from './evidence/evidence.js';
export type { Shot } from './frames.js';
export { EventLog, type LogOptions } from './log.js';
export type { Check } from './mavlink/rules.js';
export { Signing } from './mavlink/signing.js';
export { openTransport, type Transport } from './mavlink/transport.js';
export type { VideoStream } from './mavlink/video-stream.js';
export type { Order } from './orders.js';
export { type OrderOptions, Patrol, type PatrolEngine, type PatrolOptions } from './patrol.js';
export { mavlinkUrl, runService, type ServiceOptions } from './service.js';
export { type DemoOptions, runDemo } from './sim/demo.js';
export { type FlightReport, fly } from './sim/flight.js';
export { flyPatrol, type PatrolReport } from './sim/patrol-trial.js';
export type { SimulationOptions } from './sim/simulation.js';
export { watchVideo } from './source.js';
export type {
  Alternative,
  Ending,
  EventType,
  Incident,
  IncidentChange,
  PatrolEvent,
  PatrolState,
  Phase,
  PlacedObject,
  Stamp,
  StopOutcome,
  TargetResult,
  Whereabouts,
  ZoneOutline,
} from './state.js';
export type { TargetTracker, TrackerMaker } from './tracker-loop.js';
export type { View } from './view.js';
export type { ObjectWatcher, WatcherMaker } from './watch/watcher-loop.js';
