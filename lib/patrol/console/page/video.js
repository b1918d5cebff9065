/* global devicePixelRatio */
const BOX_COLOURS = { tracking: '#46ff82', uncertain: '#ffc828', lost: '#ff5050' };
/** A drag shorter than this many screen pixels is a click. */
const LEAST_DRAG = 5;

/** Shows pictures. A press holds the picture still, so that the pick is made on that frame. */
export class VideoView {
  #picture;
  #drag;

  constructor(canvas, onPick) {
    this.canvas = canvas;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !this.#picture) return;
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { from: this.#pixel(event), to: this.#pixel(event) };
    };
    canvas.onpointermove = (event) => {
      if (!this.#drag) return;
      this.#drag.to = this.#pixel(event);
      this.#draw();
    };
    canvas.onpointerup = () => {
      if (!this.#drag) return;
      const box = this.#dragged;
      const short =
        Math.min(box.width, box.height) < 1 ||
        Math.max(box.width, box.height) < (LEAST_DRAG * this.#picture.width) / canvas.clientWidth;
      onPick({ frame: this.#picture.frame, target: short ? this.#drag.from : box });
      this.cancel();
    };
    canvas.onpointercancel = () => this.cancel();
  }

  /** The pick whose box is on the screen. */
  get target() {
    return this.#picture?.target;
  }

  cancel() {
    this.#drag = undefined;
  }

  show(picture) {
    if (this.#drag) return picture.image.close();
    this.#picture?.image.close();
    this.#picture = picture;
    this.#draw();
  }

  get #dragged() {
    const { from, to } = this.#drag;
    const [x, y] = [Math.min(from.x, to.x), Math.min(from.y, to.y)];
    return { x, y, width: Math.abs(to.x - from.x), height: Math.abs(to.y - from.y) };
  }

  #pixel({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const within = (share) => Math.min(Math.max(share, 0), 1);
    return {
      x: within((clientX - left) / width) * this.#picture.width,
      y: within((clientY - top) / height) * this.#picture.height,
    };
  }

  #draw() {
    const { canvas } = this;
    const { image, width, height, frame, result } = this.#picture;
    canvas.style.setProperty('--aspect', width / height);
    canvas.dataset.frame = frame;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = Math.round((canvas.width * height) / width);
    const pen = canvas.getContext('2d');
    pen.drawImage(image, 0, 0, canvas.width, canvas.height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const zoom = canvas.clientWidth / width;
    const mark = (box, colour, text = '') => {
      const [x, y] = [box.x * zoom - 2, box.y * zoom - 2];
      Object.assign(pen, { lineWidth: 2, strokeStyle: colour, font: '600 13px system-ui' });
      pen.strokeRect(x, y, box.width * zoom + 4, box.height * zoom + 4);
      if (!text) return;
      pen.fillStyle = '#000b';
      pen.fillRect(x - 1, y - 24, pen.measureText(text).width + 10, 19);
      pen.fillStyle = colour;
      pen.fillText(text, x + 4, y - 10);
    };
    if (result) {
      const { box, status, confidence } = result;
      pen.setLineDash(status === 'lost' ? [4, 4] : []);
      mark(box, BOX_COLOURS[status], `${status} ${confidence.toFixed(2)}`);
    }
    if (this.#drag) mark(this.#dragged, '#fff');
  }
}
