// Draws a span of time on a canvas. Its cost follows the canvas's width and the turns in view, not the meeting's length.

import { firstIndex } from "./turns.js";

export const LANE = 44;
export const AXIS = 26;
const BAR = 22;
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const TICK_SPACING = 84;

export class Painter {
  #canvas;
  #context;
  #colours = new Map();

  constructor(canvas, repaint, signal) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d");
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.#colours.clear();
      repaint();
    }, { signal });
  }

  /**
   * `lanes` are `{colour, turns, since}`, where `since` starts a turn that is open until `to`. Ticks count from `origin`,
   * and `tickLabel` names them.
   */
  paint({ lanes, from, to, width, origin = 0, tickLabel, gaps = [], cursor }) {
    const context = this.#context;
    const height = lanes.length * LANE;
    const scale = width / (to - from);
    const x = (time) => (time - from) * scale;
    this.#clear(width, height + AXIS);

    context.fillStyle = this.#colour("var(--well)");
    context.beginPath();
    lanes.forEach((_, row) => context.roundRect(0, row * LANE + (LANE - BAR) / 2, width, BAR, 6));
    context.fill();

    const step = TICKS.find((seconds) => seconds * scale >= TICK_SPACING) ?? TICKS.at(-1);
    context.font = `12px ${this.#colour("var(--font)")}`;
    for (let tick = Math.ceil((from - origin) / step - 1e-9) * step; tick <= to - origin + 1e-6; tick += step) {
      const [at, label] = [Math.min(Math.round(x(tick + origin)), width - 1), tickLabel(tick)];
      const half = context.measureText(label).width / 2;
      context.fillStyle = this.#colour("var(--line)");
      context.fillRect(at, 0, 1, height + 4);
      context.fillStyle = this.#colour("var(--soft)");
      context.fillText(label, Math.min(Math.max(at - half, 0), width - 2 * half), height + 19);
    }

    context.fillStyle = this.#colour("var(--soft)");
    context.globalAlpha = 0.2;
    for (const gap of gaps) context.fillRect(x(gap.start), 0, (gap.end - gap.start) * scale, height);
    context.globalAlpha = 1;

    lanes.forEach((lane, row) => this.#paintLane(lane, row * LANE + (LANE - BAR) / 2, from, to, x));
    if (cursor != null) {
      context.fillStyle = this.#colour("var(--ink)");
      context.fillRect(x(cursor) - 1, 0, 2, height + 4);
    }
  }

  #paintLane({ colour, turns, since }, top, from, to, x) {
    const context = this.#context;
    context.fillStyle = this.#colour(colour);
    const bar = (start, end) => {
      const left = Math.max(x(start), -BAR);
      const width = Math.min(x(end), x(to) + BAR) - left;
      // Narrow turns are not rounded to whole pixels, so that a crowd of them shades by how much was said.
      if (width < 6) return context.fillRect(left, top, Math.max(width, 0.6), BAR);
      context.beginPath();
      context.roundRect(left, top, width, BAR, Math.min(6, width / 3));
      context.fill();
    };
    // A revision cuts an open turn in two, which must still look like one.
    const continued = since != null && turns.at(-1)?.end >= since;
    const last = turns.length - continued;
    for (let index = firstIndex(turns, (turn) => turn.end > from); index < last && turns[index].start < to; index++) {
      bar(turns[index].start, turns[index].end);
    }
    if (since != null) bar(continued ? Math.min(since, turns.at(-1).start) : since, Infinity);
  }

  #clear(width, height) {
    const [canvas, ratio] = [this.#canvas, devicePixelRatio];
    const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
      Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    }
    this.#context.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.#context.clearRect(0, 0, width, height);
  }

  /** A canvas does not understand var(). */
  #colour(reference) {
    if (!this.#colours.has(reference)) {
      this.#colours.set(reference, getComputedStyle(document.body).getPropertyValue(reference.slice(4, -1)));
    }
    return this.#colours.get(reference);
  }
}
