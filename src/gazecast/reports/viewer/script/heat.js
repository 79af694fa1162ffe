/** Maps as colours, and the key to those colours. */

import { contextOf, make } from "./dom.js";
import { clamp, indexAt } from "./numbers.js";

export class MapPainter {
  #context = contextOf(make("canvas"));

  /**
   * @param {number[]} colours  RGBA by level
   * @param {number} levelsPerDoubling
   */
  constructor(colours, levelsPerDoubling) {
    this.colours = new Uint32Array(Uint8Array.from(colours).buffer);
    this.levelsPerDoubling = levelsPerDoubling;
    this.densities = Float32Array.from({ length: 256 }, (_, level) => 2 ** (level / levelsPerDoubling));
  }

  /**
   * The map at that time, blended within a shot as `Saliency` does it. The canvas serves until the next call.
   * @param {import("./data.js").Maps} maps
   * @param {number} time
   */
  paint({ times, cuts, levels, width, height }, time) {
    const before = indexAt(times, time);
    const after = before + 1 < times.length && !cuts[before + 1] ? before + 1 : before;
    const share = after > before ? clamp((time - times[before]) / (times[after] - times[before]), 0, 1) : 0;
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let pixel = 0; pixel < pixels.length; pixel++) {
      const from = levels[before * pixels.length + pixel];
      const to = levels[after * pixels.length + pixel];
      const density = (1 - share) * this.densities[from] + share * this.densities[to];
      pixels[pixel] = this.colours[from === to ? from : Math.round(this.levelsPerDoubling * Math.log2(density))];
    }
    const { canvas } = this.#context;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#context.putImageData(image, 0, 0);
    return canvas;
  }
}

export const KEY_SIZE = { width: 300, height: 34 };

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./data.js").Summary} summary
 */
export function drawKey(context, { heatColours, doublings, levelsPerDoubling }) {
  const [inset, barHeight, top] = [16, 14, doublings * levelsPerDoubling];
  const length = KEY_SIZE.width - 2 * inset - 8;
  const gradient = context.createLinearGradient(inset, 0, inset + length, 0);
  for (let level = 0; level <= top; level++) {
    const [red, green, blue, alpha] = heatColours.slice(4 * Math.min(level, 255));
    gradient.addColorStop(level / top, `rgb(${red} ${green} ${blue} / ${alpha / 255})`);
  }
  for (const fill of ["#555", gradient]) {
    context.fillStyle = fill;
    context.fillRect(inset, 2, length, barHeight);
  }
  Object.assign(context, { fillStyle: "#e6e8ea", font: "12px system-ui, sans-serif", textAlign: "center" });
  const stride = Math.ceil(doublings / 7);
  for (let doubling = 0; doubling <= doublings; doubling++) {
    if (doubling < doublings && (doubling % stride || doublings - doubling < stride)) continue;
    const x = inset + (length * doubling) / doublings;
    context.fillRect(x - 0.5, barHeight + 2, 1, 3);
    context.fillText(`${doubling === doublings ? "≥" : ""}${2 ** doubling}×`, x, KEY_SIZE.height - 3);
  }
}
