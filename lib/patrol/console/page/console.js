// The server joins this file to map.js and video.js.
/* global document, location, createImageBitmap, drawMap, VideoView */
const STATE_MS = 200;
const ERROR_MS = 5000;
const TIMEOUT_MS = 3000;

const token = new URLSearchParams(location.search).get('token');
const element = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const video = new VideoView(element('video'), (pick) => act('pick', pick));
let errorUntil = 0;
let pictureAt = performance.now();
let shownEvents;

async function request(path, options) {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(path, {
    headers,
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...options,
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

function write(id, text, is = text) {
  if (element(id).textContent !== text) element(id).textContent = text;
  element(id).dataset.is = is;
}

function alarm(text) {
  write('alarm', text);
  element('alarm').hidden = !text;
}

async function act(name, body = {}) {
  errorUntil = 0;
  try {
    await request(name, { method: 'POST', body: JSON.stringify(body) });
  } catch (error) {
    errorUntil = performance.now() + ERROR_MS;
    write('hint', `Could not ${name}: ${error.message}`, 'error');
  }
}

function showEvents(events) {
  if (shownEvents === (shownEvents = JSON.stringify(events))) return;
  const rows = events.map(({ uptime, utc, type, by, detail }) => {
    const [row, time, name, rest] = ['li', 'span', 'b', 'span'].map((tag) =>
      document.createElement(tag),
    );
    time.textContent = utc ? utc.slice(11, 19) : `${uptime.toFixed()} s`;
    name.textContent = ` ${type} `;
    rest.textContent = [detail, by !== 'kestrel' && `(${by})`].filter(Boolean).join(' ');
    row.append(time, name, rest);
    return row;
  });
  element('events').replaceChildren(...rows.reverse());
}

function hintFor({ target, refusal, consent }) {
  if (!target) return 'Click a target, or drag a box around it.';
  if (refusal) return `Cannot follow: ${refusal}.`;
  return consent ? '' : 'Check that the box is on the right target, then press Follow.';
}

function show(state) {
  const { phase, motionAllowed, vehicle, drone, target, consent, refusal } = state;
  const amount = (value, digits, unit) =>
    value === undefined ? '–' : `${value.toFixed(digits)}${unit}`;
  const ground = target?.status === 'tracking' ? target.ground : undefined;
  const gap = ground && drone && [0, 1].map((i) => ground.position[i] - drone.position[i]);
  const armed = vehicle?.armed ? 'armed' : 'disarmed';
  write('phase', motionAllowed ? phase : 'watching only', phase);
  write(
    'vehicle',
    vehicle ? `${vehicle.autopilot ?? 'Vehicle'} · ${vehicle.mode} · ${armed}` : 'No autopilot',
  );
  write('status', target?.status ?? 'none');
  write('confidence', amount(target?.confidence, 2, ''));
  write('consent', amount(consent, 0, ' s'));
  write('distance', amount(gap && Math.hypot(...gap), 1, ' m'));
  write('speed', amount(ground && Math.hypot(...ground.velocity), 1, ' m/s'));
  write('height', amount(drone && -drone.position[2], 1, ' m'));
  write('follow', consent ? 'Renew' : 'Follow');
  element('follow').disabled = Boolean(refusal) || video.target !== target?.id;
  element('resume').disabled = !motionAllowed || !vehicle;
  if (performance.now() > errorUntil) write('hint', hintFor(state));
  const late = performance.now() - pictureAt > TIMEOUT_MS;
  alarm(!state.video.live ? 'No video' : late ? 'The picture is out of date' : '');
  drawMap(element('map'), state);
  showEvents(state.events);
}

async function watchState() {
  for (; ; await sleep(STATE_MS)) {
    try {
      show(await (await request('state')).json());
    } catch (error) {
      write('phase', 'offline');
      alarm(`No connection to the drone: ${error.message}`);
      element('follow').disabled = true;
    }
  }
}

async function watchVideo() {
  for (let has = 0; ;) {
    try {
      const response = await request(`picture?has=${has}`);
      const label = JSON.parse(response.headers.get('kestrel-picture'));
      video.show({ ...label, image: await createImageBitmap(await response.blob()) });
      has = label.serial;
      pictureAt = performance.now();
    } catch {
      // The state's own request shows what is wrong.
      await sleep(STATE_MS);
    }
  }
}

element('follow').onclick = () => act('follow', { target: video.target });
element('stop').onclick = () => act('stop');
element('resume').onclick = () => act('resume');
document.onkeydown = ({ key }) => {
  if (key !== 'Escape') return;
  video.cancel();
  act('stop');
};
watchState();
watchVideo();
