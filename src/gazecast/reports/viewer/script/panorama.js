/**
 * A view into a panorama, as a mosaic of small cells that are each drawn with an affine transform.
 * WebGL would refuse a video that is linked from disk; a 2D canvas shows it.
 */

import { contextOf, make } from "./dom.js";

const [COLUMNS, ROWS] = [120, 60];
const OVERLAP = 0.1; // of a cell, to each side, which closes the gaps that the approximation leaves
const MARGIN = 1 / COLUMNS; // of the panorama, repeated past each end so that cells overlap at the seam too
const WIDEST = 4096;

export class Panorama {
  #context = contextOf(make("canvas"));
  /** @type {{transform: number[], source: number[]}[]} */
  #cells = [];
  #cellsFor = "";

  /**
   * @param {CanvasRenderingContext2D} context  of the view
   * @param {number} mediaWidth
   * @param {import("./head.js").Head} head
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint  the whole panorama
   */
  draw(context, mediaWidth, head, paint) {
    const view = context.canvas;
    const needed = (view.width * 2 * Math.PI) / head.field;
    const width = COLUMNS * Math.ceil(Math.min(Math.max(mediaWidth, 960), needed, WIDEST) / COLUMNS);
    const [height, margin, whole] = [width / 2, width * MARGIN, this.#context.canvas];
    if (whole.height !== height) Object.assign(whole, { width: width + 2 * margin, height });
    const key = [head.x, head.y, head.field, view.width, view.height, width].join();
    if (key !== this.#cellsFor) this.#cells = cellsOf(head, view.width, view.height, width);
    this.#cellsFor = key;
    this.#paintVisible(width, height, margin, paint);
    context.save();
    for (const { transform, source } of this.#cells) {
      const [a, b, c, d, e, f] = transform;
      const [x, y, across, down] = source;
      context.setTransform(a, b, c, d, e, f);
      context.drawImage(whole, x - across / 2, y - down / 2, across, down, -across / 2, -down / 2, across, down);
    }
    context.restore();
  }

  /**
   * Paints only the part that the cells read, which is most of the work where there is no graphics card.
   * @param {number} width
   * @param {number} height
   * @param {number} margin
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint
   */
  #paintVisible(width, height, margin, paint) {
    const [xs, ys] = [0, 1].map((axis) => this.#cells.map(({ source }) => source[axis]));
    const [left, top] = [xs, ys].map((centres) => Math.floor(Math.min(...centres) - 2 * margin));
    const [right, bottom] = [xs, ys].map((centres) => Math.ceil(Math.max(...centres) + 2 * margin));
    const context = this.#context;
    context.save();
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    for (const start of [margin - width, margin, margin + width]) {
      if (start >= right || start + width <= left) continue;
      context.setTransform(1, 0, 0, 1, start, 0);
      paint(context, width, height);
    }
    context.restore();
  }
}

/**
 * The cells in view: each one's centre and size in the panorama's pixels, and the transform about that centre.
 * @param {import("./head.js").Head} head
 * @param {number} viewWidth
 * @param {number} viewHeight
 * @param {number} width
 */
function cellsOf(head, viewWidth, viewHeight, width) {
  const project = head.projection(viewWidth, viewHeight);
  const side = width / COLUMNS;
  const reach = (0.1 * viewWidth) / Math.tan(head.field / 2); // more than any cell in view measures
  const cells = [];
  for (let row = 0; row < ROWS; row++) {
    const y = (row + 0.5) / ROWS;
    const taper = Math.abs(Math.tan((y - 0.5) * Math.PI)) * (Math.PI / ROWS); // towards a pole, cells become wedges
    const size = [side * (1 + 2 * OVERLAP + taper / 2), side * (1 + 2 * OVERLAP)];
    for (let column = 0; column < COLUMNS; column++) {
      const x = (column + 0.5) / COLUMNS;
      const centre = project(x, y);
      if (!centre || Math.abs(centre[0] - viewWidth / 2) > viewWidth / 2 + reach) continue;
      if (Math.abs(centre[1] - viewHeight / 2) > viewHeight / 2 + reach) continue;
      const [left, right] = [project(x - 0.5 / COLUMNS, y), project(x + 0.5 / COLUMNS, y)];
      const [top, bottom] = [project(x, y - 0.5 / ROWS), project(x, y + 0.5 / ROWS)];
      if (!(left && right && top && bottom)) continue;
      const steps = [right[0] - left[0], right[1] - left[1], bottom[0] - top[0], bottom[1] - top[1]];
      cells.push({
        transform: [...steps.map((step) => step / side), ...centre],
        source: [(x + MARGIN) * width, (y * width) / 2, ...size],
      });
    }
  }
  return cells;
}
