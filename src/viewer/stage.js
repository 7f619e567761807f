// Keeps the canvas up to date. The daemon traces every pixel, so whatever it can read can be shown.
import { Orbit, View } from './camera.js';
import { showError } from './page.js';
import { Picture } from './picture.js';
import { send } from './service.js';
import { fieldsFor, shade } from './shading.js';

const DRAFT_MILLISECONDS = 40; // what a frame should take while the camera moves
const FEWEST_PIXELS = 20_000, MOST_PIXELS = 2_000_000;
const SHARP_DRAFTS = 50; // the most pixels of a sharp frame, in drafts, so a slow link gets fewer
const REST_MILLISECONDS = 120; // how long the camera is still before a sharp frame is traced

export class Stage {
  #canvas;
  #frame;
  #look = {};
  #overlays = new Map();
  #stale = false;
  #tracing = false;
  #sharpening;
  #draftPixels = 4 * FEWEST_PIXELS;
  #sharpPixels = MOST_PIXELS;

  constructor(canvas) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.refresh()).observe(canvas);
  }

  /** Replaces what is shown, and drops all that was drawn over it. */
  show(subject, upAxis) {
    this.subject = subject;
    this.#frame = undefined;
    this.#overlays.clear();
    const colored = subject.materials?.length > 0 || subject.attributes?.includes('color');
    this.#look = { smooth: this.#look.smooth, colored };
    this.#canvas.hidden = false;
    this.#canvas.width = 0;
    this.resetView(upAxis);
  }

  resetView(upAxis) {
    const { clientWidth, clientHeight } = this.#canvas;
    this.orbit = new Orbit(this.subject.bounds, upAxis, clientWidth / clientHeight || 1);
    this.refresh();
  }

  /** Sets `smooth`, or `occlusion` to a value per vertex. */
  restyle(changes) {
    this.#look = { ...this.#look, ...changes };
    this.refresh();
  }

  /** Has `draw(picture)` called for every frame, in place of the last one of that `name`. */
  overlay(name, draw) {
    this.#overlays.set(name, draw);
    this.#paint();
  }

  /** The ray through a place on the canvas, in CSS pixels. */
  rayAt(x, y) {
    const view = new View(this.orbit, this.#canvas.clientWidth, this.#canvas.clientHeight);
    return { origin: view.eye, direction: view.directionAt(x, y) };
  }

  /** Traces drafts for as long as calls keep coming, and then a sharp frame. */
  async refresh() {
    this.#stale = true;
    this.#sharpening?.abort();
    if (this.#tracing || !this.subject) return;
    this.#tracing = true;
    this.#canvas.ariaBusy = 'true';
    while (this.#stale) {
      this.#stale = false;
      try {
        await this.#draft();
        if (!this.#stale) await this.#sharpen();
      } catch (error) {
        this.#recover(error);
      }
    }
    this.#tracing = false;
    this.#canvas.ariaBusy = 'false';
  }

  async #draft() {
    const start = performance.now();
    await this.#trace(Math.min(this.#draftPixels, this.#sharpPixels));
    const change = Math.sqrt(DRAFT_MILLISECONDS / (performance.now() - start));
    this.#draftPixels = Math.min(Math.max(this.#draftPixels * change, FEWEST_PIXELS), MOST_PIXELS);
  }

  async #sharpen() {
    const { signal } = this.#sharpening = new AbortController();
    await new Promise(resolve => {
      setTimeout(resolve, REST_MILLISECONDS);
      signal.onabort = resolve;
    });
    await this.#trace(Math.min(SHARP_DRAFTS * this.#draftPixels, this.#sharpPixels), signal);
  }

  #recover(error) {
    if (error.problem?.status !== 413 || this.#sharpPixels < 100) return showError(error);
    this.#sharpPixels /= 2;
    this.#stale = true;
  }

  async #trace(mostPixels, signal) {
    const { subject } = this, look = this.#look, { clientWidth, clientHeight } = this.#canvas;
    if (!clientWidth || !clientHeight) return;
    // Two rays across a CSS pixel smooth the edges, or fill a dense screen.
    const density = Math.min(2, Math.sqrt(mostPixels / (clientWidth * clientHeight)));
    const view = new View(this.orbit, Math.ceil(clientWidth * density),
      Math.ceil(clientHeight * density));
    const body = JSON.stringify({ camera: view.camera, fields: fieldsFor(look), format: 'raw' });
    const records = await send(`raycast?${subject.kind}=${subject.id}`, { body, signal });
    if (subject !== this.subject) return;
    this.#frame = shade(records, view, look);
    this.#paint();
  }

  #paint() {
    if (!this.#frame) return;
    const { width, height } = this.#frame.view;
    const picture = new Picture(this.#frame, width / this.#canvas.clientWidth);
    for (const draw of this.#overlays.values()) draw?.(picture);
    Object.assign(this.#canvas, { width, height });
    this.#canvas.getContext('2d').putImageData(picture.image, 0, 0);
  }
}
