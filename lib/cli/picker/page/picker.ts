import { element, write } from '../../../patrol/console/page/line.js';
import { Refusal, request, requestPicture } from '../../../patrol/console/page/requests.js';
import { COLOURS, type Mark } from '../../../patrol/console/page/viewer/marks.js';
import { viewerTools } from '../../../patrol/console/page/viewer/tools.js';
import { type Picture, Viewer } from '../../../patrol/console/page/viewer/viewer.js';
import { type Box, boxAround, type Point } from '../../../support/box.js';
import type { DetectedObject } from '../../../tracker/index.js';
import type { PickerSource, StillLabel } from '../protocol.js';
import { scrubber } from './scrubber.js';

/** Seconds. A first detection may compile a graph. */
const TIMEOUT = 3600;
/** The side of a point's mark, in the frame's pixels. */
const POINT = 4;

const [clear, start, again] = ['clear', 'start', 'again'].map(element<HTMLButtonElement>);
const viewer = new Viewer<StillLabel & Picture>(element('video'), { pick, change: render });
const renderTools = viewerTools(viewer);

let source: PickerSource | undefined;
let showPosition: ((position: number) => void) | undefined;
/** The position that the user has asked for, until its picture is on the screen. */
let wanted: number | undefined;
/** Absent until the detector has answered for the picture on the screen. */
let objects: DetectedObject[] | undefined;
/** Each with the box of the detected object that it is, if it is one. */
let targets: { target: Box | Point; detected?: Box }[] = [];
let detecting = false;
let started = false;

function complain(doing: string, error: unknown): void {
  const why = error instanceof Refusal ? error.message : 'the command has ended';
  write('trouble', { text: `Could not ${doing}: ${why}.`, tone: 'bad' });
}

function advice(): string {
  if (started) return 'Tracking has started in the terminal. You can close this page.';
  if (targets.length > 0)
    return 'Add more, or click a target to take it out. Clear them to choose another frame.';
  if (wanted !== undefined || !viewer.picture) return 'Loading…';
  if (!objects) return 'Looking for objects… You can already drag a box around a target.';
  return objects.length > 0
    ? 'Click the objects to track, or drag boxes around them. Tracking starts at this frame.'
    : 'No object was found here. Drag a box around a target, or choose another frame.';
}

function render(): void {
  renderTools();
  write('advice', { text: advice() });
  const count = targets.length;
  write('start', { text: count > 0 ? `Track ${count} target${count > 1 ? 's' : ''}` : 'Start' });
  clear.disabled = start.disabled = started || count === 0;
  element<HTMLFieldSetElement>('moves').disabled = count > 0;
}

function mark(): void {
  const free = (objects ?? []).filter(
    ({ box }) => !targets.some(({ detected }) => detected === box),
  );
  viewer.mark([
    ...free.map(({ box }) => ({ box, colour: COLOURS.other, choosable: true })),
    ...targets.map(({ target }, id) => {
      const box = 'width' in target ? target : boxAround(target, POINT, POINT);
      return { id, box, colour: COLOURS.tracking, label: `${id}`, choosable: true };
    }),
  ]);
}

/** To a tenth of a pixel, so that the options that the command prints are short and exact. */
function rounded(target: Box | Point): Box | Point {
  const round = (value: number) => Number(value.toFixed(1));
  const size = 'width' in target && { width: round(target.width), height: round(target.height) };
  return { x: round(target.x), y: round(target.y), ...size };
}

function pick(target: Box | Point, _: unknown, chosen?: Mark): void {
  if (started || wanted !== undefined || !source) return;
  if (chosen?.id !== undefined) targets.splice(chosen.id, 1);
  else if (targets.length < source.mostTargets)
    targets.push({ target: rounded(target), detected: chosen?.box });
  mark();
}

/** One detection runs at a time, and only for the picture on which the user has stopped. */
async function detect(): Promise<void> {
  if (detecting) return;
  detecting = true;
  while (!objects && wanted === undefined && viewer.picture) {
    const { still } = viewer.picture;
    let found: DetectedObject[] = [];
    try {
      found = await (await request(`objects?still=${still}`, undefined, TIMEOUT)).json();
    } catch (error) {
      if (!started && viewer.picture.still === still) complain('detect objects', error);
    }
    if (viewer.picture.still === still) objects = found;
  }
  detecting = false;
  mark();
}

/** One picture is asked for at a time, so a drag along the slider skips those that it has passed. */
async function moveTo(position: number): Promise<void> {
  const loading = wanted !== undefined;
  wanted = position;
  if (loading) return;
  write('trouble', undefined);
  render();
  try {
    for (let asked; asked !== wanted;) {
      asked = wanted;
      const picture = await requestPicture<StillLabel>(`picture?at=${asked}`, TIMEOUT);
      objects = undefined;
      viewer.cancel();
      viewer.show({ ...picture, marks: [] });
    }
  } catch (error) {
    complain('read the picture', error);
  }
  wanted = undefined;
  render();
  if (!viewer.picture) return;
  showPosition?.(viewer.picture.position);
  await detect();
}

clear.onclick = () => {
  targets = [];
  mark();
};
start.onclick = async () => {
  const body = { still: viewer.picture?.still, targets: targets.map(({ target }) => target) };
  try {
    await request('start', body);
    started = true;
    write('trouble', undefined);
  } catch (error) {
    complain('start', error);
  }
  render();
};
again.onclick = () => void moveTo(0);
document.onkeydown = ({ key }) => void (key === 'Escape' && viewer.cancel());

try {
  source = (await (await request('source')).json()) as PickerSource;
  write('name', { text: source.name });
  again.hidden = source.timeline !== undefined;
  showPosition = source.timeline && scrubber(source.timeline, moveTo);
  await moveTo(source.timeline?.initial ?? 0);
} catch (error) {
  complain('open the source', error);
}
