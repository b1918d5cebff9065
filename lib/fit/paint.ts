import type { Frame } from '../runtime/index.js';
import { boxAround, centreOf, clamp, type Box, type Point } from '../support/box.js';

/** Where a cover's pixels come from, in the covered box's sides. */
export type Source = [across: number, down: number];

/** Other clothes: a turn of the hue in radians, and levels added to the upper and the lower half. */
export interface Dye {
  hue: number;
  levels: [upper: number, lower: number];
}

export function planesOf({ data, offsets, stride, chromaStride = 0, width, height }: Frame) {
  return offsets.map((offset, i) => {
    const [step, pitch] = i === 0 ? [1, stride] : [2, chromaStride];
    const [columns, rows] = [Math.ceil(width / step), Math.ceil(height / step)];
    return { step, pitch, columns, rows, bytes: data.subarray(offset, offset + rows * pitch) };
  });
}

/** Paints the left `share` of a box, with a margin, over with another part of the picture. */
export function cover(frame: Frame, box: Box, share: number, [across, down]: Source): void {
  for (const { bytes, step, pitch, columns, rows } of planesOf(frame)) {
    const span = (start: number, length: number, count: number, part: number): number[] =>
      [-0.15, 1.3 * part - 0.15].map((at) =>
        clamp(Math.round((start + at * length) / step), 0, count),
      );
    const [left, right] = span(box.x, box.width, columns, share);
    const [top, bottom] = span(box.y, box.height, rows, 1);
    // A source outside the picture is taken from the other side.
    const shift = (by: number, start: number, end: number, count: number): number =>
      clamp(Math.round(start + by < 0 || end + by > count ? -by : by), -start, count - end);
    const dx = shift((across * box.width) / step, left, right, columns);
    const dy = shift((down * box.height) / step, top, bottom, rows);
    const original = bytes.slice();
    for (let y = top; y < bottom; y++) {
      const from = (y + dy) * pitch + dx;
      bytes.set(original.subarray(from + left, from + right), y * pitch + left);
    }
  }
}

/** Turns the picture about a point, and gives the function that does so to a box. */
export function turn(frame: Frame, angle: number, about: Point): (box: Box) => Box {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const { bytes, step, pitch, columns, rows } of planesOf(frame)) {
    const [original, across, down] = [bytes.slice(), about.x / step, about.y / step];
    for (let y = 0; y < rows; y++) {
      for (let x = 0; x < columns; x++) {
        const u = x + 0.5 - across;
        const v = y + 0.5 - down;
        const column = clamp(Math.floor(across + cos * u + sin * v), 0, columns - 1);
        const row = clamp(Math.floor(down - sin * u + cos * v), 0, rows - 1);
        bytes[y * pitch + x] = original[row * pitch + column];
      }
    }
  }
  return (box) => {
    const [u, v] = [centreOf(box).x - about.x, centreOf(box).y - about.y];
    const centre = {
      x: about.x + cos * u - sin * v,
      y: about.y + sin * u + cos * v,
    };
    // An object is rounder than its box, so it turns as an ellipse does.
    const { width, height } = box;
    return boxAround(
      centre,
      Math.hypot(cos * width, sin * height),
      Math.hypot(sin * width, cos * height),
    );
  };
}

/** Draws the mirrored object in one box of the `original` into another box, cut out as a rounded shape. */
export function paste(frame: Frame, original: Frame, from: Box, to: Box, dye?: Dye): void {
  const sources = planesOf(original);
  const [cos, sin] = [Math.cos(dye?.hue ?? 0), Math.sin(dye?.hue ?? 0)];
  const [own, centre] = [centreOf(from), centreOf(to)];
  for (const [plane, { bytes, step, pitch, columns, rows }] of planesOf(frame).entries()) {
    const span = (start: number, length: number, count: number): number[] =>
      [-0.1, 1.1].map((at) => clamp(Math.round((start + at * length) / step), 0, count));
    const [[left, right], [top, bottom]] = [
      span(to.x, to.width, columns),
      span(to.y, to.height, rows),
    ];
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const u = (((x + 0.5) * step - centre.x) * 2) / to.width;
        const v = (((y + 0.5) * step - centre.y) * 2) / to.height;
        const radius = Math.abs(u) ** 2.5 + Math.abs(v) ** 4;
        const column = clamp(Math.floor((own.x - (u * from.width) / 2) / step), 0, columns - 1);
        const row = clamp(Math.floor((own.y + (v * from.height) / 2) / step), 0, rows - 1);
        const level = (of: number): number => sources[of].bytes[row * pitch + column] - 128;
        const plain = level(plane);
        const dyed =
          plane === 0
            ? plain + (dye?.levels[Number(v > 0)] ?? 0)
            : cos * plain + (plane === 1 ? -sin : sin) * level(3 - plane);
        const value = clamp(128 + plain + clamp(2 - 3 * radius, 0, 1) * (dyed - plain), 16, 240);
        bytes[y * pitch + x] += clamp(3 - 2.5 * radius, 0, 1) * (value - bytes[y * pitch + x]);
      }
    }
  }
}
