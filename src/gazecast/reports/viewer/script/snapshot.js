/** The current view as a PNG picture that explains itself. */

import { contextOf, find, make } from "./dom.js";
import { drawKey, KEY_SIZE } from "./heat.js";
import { drawDot } from "./marks.js";
import { SAVED_SCALE } from "./panes.js";

const [GAP, LINE] = [10, 22];

/**
 * @param {import("./panes.js").Panes} panes
 * @param {HTMLCanvasElement[]} pictures  one for each pane
 * @param {number | null} time  on the container's clock; null for a still
 * @param {boolean} showsGaze
 */
export function saveSnapshot({ canvases, figures, summary }, pictures, time, showsGaze) {
  const name = find("h1", HTMLElement).textContent ?? "";
  const { clientWidth: paneWidth, clientHeight: paneHeight } = canvases[0];
  const column = Math.max(paneWidth, KEY_SIZE.width) + GAP;
  const dots = showsGaze ? (summary.conditions.length ? summary.conditions : [""]) : [];
  const width = GAP + column * canvases.length;
  const height = 3 * GAP + (4 + dots.length) * LINE + paneHeight + KEY_SIZE.height;
  const canvas = make("canvas", { width: width * SAVED_SCALE, height: height * SAVED_SCALE });
  const context = contextOf(canvas);
  context.scale(SAVED_SCALE, SAVED_SCALE);
  context.fillStyle = "#15171a";
  context.fillRect(0, 0, width, height);
  /** @type {(text: string, x: number, top: number, room?: number) => void} */
  const write = (text, x, top, room = width - x - GAP) => {
    Object.assign(context, { fillStyle: "#e6e8ea", font: "14px system-ui, sans-serif", textAlign: "left" });
    context.fillText(text, x, top + 16, room);
  };

  write(time === null ? name : `${name} at ${time.toFixed(2)} s`, GAP, GAP / 2);
  let top = GAP + LINE + paneHeight;
  pictures.forEach((pane, number) => {
    const left = GAP + number * column;
    context.drawImage(pane, left, GAP + LINE, paneWidth, paneHeight);
    for (const [line, selector] of ["b", ".score"].entries()) {
      write(find(selector, HTMLElement, figures[number]).textContent ?? "", left, top + line * LINE, column - GAP);
    }
  });
  top += 2 * LINE;
  write("Predicted gaze, in times chance", GAP, top);
  context.save();
  context.translate(0, top + LINE);
  drawKey(context, summary);
  context.restore();
  top += LINE + KEY_SIZE.height + GAP;
  dots.forEach((condition, index) => {
    drawDot(context, [GAP + 8, top + index * LINE + 11], 5, index + 1);
    write(condition ? `Real gaze: ${condition}` : "Real gaze", GAP + 22, top + index * LINE);
  });

  const stem = name.replace(/\.[^.]*$/, "");
  const download = time === null ? `${stem} view.png` : `${stem} ${time.toFixed(2)} s.png`;
  make("a", { href: canvas.toDataURL(), download }).click();
}
