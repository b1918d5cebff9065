import { element, write } from '../../../patrol/console/page/line.js';
import { clamp } from '../../../support/box.js';
import type { Timeline } from '../../../video/stills.js';

function clockTime(seconds: number, withHours: boolean): string {
  return new Date(Math.round(seconds * 1000)).toISOString().slice(withHours ? 11 : 14, 22);
}

/** The slider, its buttons and the arrow keys. Returns a function that shows the position that was reached. */
export function scrubber(
  { unit, initial, last, step }: Timeline,
  onMove: (position: number) => void,
) {
  const slider = element<HTMLInputElement>('position');
  Object.assign(slider, { max: Math.round(last / step), value: Math.round(initial / step) });
  const describe = (position: number) =>
    unit === 'images' ? `${position}` : clockTime(position, last >= 3600);
  const showPosition = (position: number) =>
    write('time', { text: `${describe(position)} / ${describe(last)}` });

  function move(frames: number): void {
    if (slider.matches(':disabled')) return;
    slider.valueAsNumber = clamp(slider.valueAsNumber + frames, 0, Number(slider.max));
    showPosition(slider.valueAsNumber * step);
    onMove(slider.valueAsNumber * step);
  }
  slider.oninput = () => move(0);
  element('back').onclick = () => move(-1);
  element('forward').onclick = () => move(1);
  document.addEventListener('keydown', (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    move(direction * (event.shiftKey ? 30 : 1));
  });
  element('timeline').hidden = false;
  return showPosition;
}
