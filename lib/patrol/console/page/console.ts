import type { ConsoleState } from '../protocol.js';
import { consentNotice, nextStep, refusalNotice } from './advice.js';
import { alertList, alertNotice } from './alerts.js';
import { now } from './clock.js';
import { listOf } from './create.js';
import { eventRow } from './events.js';
import { describeAge, type Freshness, judgeFreshness, lingering } from './freshness.js';
import { element, setTone, write } from './line.js';
import { drawMap } from './map.js';
import { Orders } from './orders.js';
import { pollPictures, pollState, type ReceivedPicture } from './polling.js';
import { readings, standingWarnings, unattendedNote } from './readings.js';
import { withToken } from './requests.js';
import { marksOf, outlinesOf } from './result-marks.js';
import { viewerTools } from './viewer/tools.js';
import { type Picture, Viewer } from './viewer/viewer.js';

/** Ages grow while nothing arrives, so the page is also redrawn by the clock. */
const REDRAW_MS = 100;

const [video, map] = ['video', 'map'].map(element<HTMLCanvasElement>);
const [follow, resume, stop, unattended] = ['follow', 'resume', 'stop', 'unattended'].map(
  element<HTMLButtonElement>,
);
const showEvents = listOf(element('events'), eventRow);
const showAlerts = alertList(element('alerts'), (id) => {
  const object = contact.state?.objects.find(({ incident }) => incident === id)?.id;
  if (object !== undefined) void orders.send('pick-object', { object });
});
const steady = lingering();
let newestExposure: number | undefined;

const contact = pollState(() => {
  render();
  if (!contact.state) return;
  drawLiveMap(contact.state);
  showAlerts(contact.state);
  showEvents(contact.state.events.toReversed());
});
const orders = new Orders(contact, render);
const viewer = new Viewer<ReceivedPicture & Picture>(video, {
  pick: (target, { frame }, chosen) =>
    void (chosen?.id === undefined
      ? orders.send('pick', { frame, target })
      : orders.send('pick-object', { object: chosen.id })),
  change: render,
});
const renderTools = viewerTools(viewer);
pollPictures((picture) => {
  newestExposure = picture.exposed;
  viewer.show({
    ...picture,
    marks: marksOf(picture),
    outlines: outlinesOf(contact.state?.zones ?? [], picture),
  });
});
setInterval(render, REDRAW_MS);

function render(): void {
  const freshness = judgeFreshness(contact, newestExposure, now());
  write('alarm', steady(freshness.alarm, now()));
  write('outcome', orders.outcome);
  write('stop', { text: orders.stopping ? 'Stopping…' : 'Stop' });
  renderPicture(freshness);
  if (contact.state) renderState(contact.state, freshness);
}

function drawLiveMap({ paths, drone, target, fence, zones }: ConsoleState): void {
  drawMap(map, {
    paths: {
      drone: [...paths.drone, ...(drone ? [drone.position] : [])],
      target: [...paths.target, ...(target?.ground ? [target.ground.position] : [])],
    },
    fence,
    zones: zones.filter((zone) => 'ground' in zone),
  });
}

function renderPicture({ stale, usable }: Freshness): void {
  const { picture, held } = viewer;
  write('age', picture && describeAge(now() - picture.exposed, held, stale.picture));
  setTone(video, usable ? undefined : 'stale');
  renderTools();
}

function renderState(state: ConsoleState, freshness: Freshness): void {
  const { stale, usable } = freshness;
  for (const [id, line] of readings(state, freshness)) write(id, line);
  write('alert', stale.service ? undefined : alertNotice(state));
  write('notice', stale.autopilot ? undefined : consentNotice(state));
  write('refused', stale.service ? undefined : refusalNotice(state));
  write('warnings', standingWarnings(state));
  write('advice', { text: nextStep(state, freshness) });
  write('follow', { text: state.consent === undefined ? 'Follow' : 'Renew' });
  write('standing-note', unattendedNote(state));
  write('unattended', { text: state.unattended?.on ? 'On' : 'Off' });
  unattended.ariaChecked = String(state.unattended?.on === true);
  unattended.disabled = orders.stopping;
  element('standing').hidden = !state.unattended;
  element('review').hidden = !state.review;
  document.body.classList.toggle('fixed-camera', !state.autopilot);
  setTone(map, stale.autopilot ? 'stale' : undefined);
  const seen = viewer.picture?.target === state.target?.id;
  follow.disabled = orders.stopping || !usable || !seen || state.refusal !== undefined;
  resume.disabled = orders.stopping || !!contact.failure || !state.motionAllowed || !state.vehicle;
}

function pressStop(): void {
  // A finger that rests on the picture must not pick when it is lifted.
  viewer.cancel();
  void orders.stop();
}

follow.onclick = () => {
  const { target, result } = viewer.picture ?? {};
  void orders.send('follow', { target, identity: result?.identity ?? 0 });
};
unattended.onclick = () =>
  void orders.send('unattended', { on: unattended.ariaChecked !== 'true' });
element<HTMLAnchorElement>('review').href = withToken('review');
resume.onclick = () => void orders.send('resume');
// A finger that slips, or a second finger on the screen, makes no click.
stop.onpointerdown = ({ button }) => void (button === 0 && pressStop());
stop.onclick = ({ detail: clicks }) => void (clicks === 0 && pressStop());
document.onkeydown = ({ key, repeat }) => {
  if (key === 'Escape' && !repeat && !viewer.cancel()) pressStop();
};
