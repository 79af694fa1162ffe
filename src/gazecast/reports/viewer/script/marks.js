/** Faces and real gaze, drawn in screen pixels so that they stay legible at any size. */

import { clamp, indexAt } from "./numbers.js";

/**
 * @typedef {object} View
 * @property {CanvasRenderingContext2D} context
 * @property {number} width
 * @property {number} height
 * @property {(x: number, y: number) => number[] | null} project  from a share of the picture to a pixel
 * @property {number[]} shifts  of x, at which to draw as well so that a face on the seam shows at both ends
 */

const TALKING = "#46f06e";
const LABEL_HEIGHT = 17;
const CONDITION_COLOURS = ["#ffffff", "#4db8ff", "#ff8ad8", "#c9b8ff", "#9ff0f0", "#b0b0b0"];
const CONDITION_CORNERS = [20, 4, 3]; // a circle, a diamond and a triangle, for those who cannot tell the colours apart

/**
 * @param {View} view
 * @param {number[][]} faces  of a segment
 * @param {number} time  of the frame
 * @param {Map<number, string>} names
 */
export function drawFaces(view, faces, time, names) {
  if (!faces.length) return;
  const times = faces.map(([seen]) => seen);
  const shownAt = times[indexAt(times, time)];
  if (Math.abs(shownAt - time) > 1e-3) return;
  const shown = faces.filter(([seen]) => seen === shownAt).sort((a, b) => a[6] - b[6]);
  for (const [, person, x0, y0, x1, y1, talking] of shown) {
    for (const shift of view.shifts) {
      const [left, right] = [x0 + shift, x1 + shift];
      const projected = [
        view.project(left, y0),
        view.project(right, y0),
        view.project(right, y1),
        view.project(left, y1),
      ];
      const corners = projected.filter((corner) => corner !== null);
      if (corners.length === 4) drawFace(view, corners, person, names.get(person) ?? "", Boolean(talking));
    }
  }
}

/**
 * @param {View} view
 * @param {number[][]} corners
 * @param {number} person
 * @param {string} name
 * @param {boolean} talking
 */
function drawFace({ context, width, height }, corners, person, name, talking) {
  const [xs, ys] = [corners.map(([x]) => x), corners.map(([, y]) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  if (right < 0 || left > width || bottom < 0 || top > height) return;
  const colour = talking ? TALKING : "#fff";
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x, y);
  context.closePath();
  const lineWidth = talking ? 3 : 1.25;
  Object.assign(context, { strokeStyle: "#000a", lineWidth: lineWidth + 2 }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth }).stroke();

  Object.assign(context, { font: "600 13px system-ui, sans-serif", textAlign: "left" });
  const isNumbered = name === `Person ${person}`;
  const text = isNumbered && context.measureText(name).width > 1.3 * (right - left) ? String(person) : name;
  const labelWidth = context.measureText(text).width + 8;
  const x = clamp(left - 1, 0, width - labelWidth);
  const y = clamp(top > LABEL_HEIGHT + 2 ? top - LABEL_HEIGHT - 2 : bottom + 2, 0, height - LABEL_HEIGHT);
  context.fillStyle = talking ? TALKING : "#000d";
  context.fillRect(x, y, labelWidth, LABEL_HEIGHT);
  context.fillStyle = talking ? "#000" : "#fff";
  context.fillText(text, x + 4, y + LABEL_HEIGHT - 4);
}

/**
 * @param {View} view
 * @param {number[][]} gaze  of a segment
 * @param {number} time
 * @param {number} wanted  the condition's number, or 0 for all
 * @param {boolean} hasConditions
 */
export function drawGaze(view, gaze, time, wanted, hasConditions) {
  const radius = clamp(view.width / 170, 3, 5);
  for (const [start, end, x, y, condition] of gaze) {
    if (time + 5e-5 < start || time + 5e-5 >= end || (wanted && condition !== wanted)) continue;
    const place = view.project(x, y);
    // Among named conditions, gaze without one takes the last style.
    if (place) drawDot(view.context, place, radius, hasConditions && !condition ? CONDITION_COLOURS.length : condition);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} place
 * @param {number} radius
 * @param {number} condition  from 1, or 0 where there are none
 */
export function drawDot(context, [x, y], radius, condition) {
  const style = Math.max(0, condition - 1);
  const corners = CONDITION_CORNERS[(style + Math.floor(style / CONDITION_COLOURS.length)) % CONDITION_CORNERS.length];
  const reach = corners > 4 ? radius : 1.35 * radius;
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * corner) / corners;
    context.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  context.closePath();
  const fillStyle = CONDITION_COLOURS[style % CONDITION_COLOURS.length];
  Object.assign(context, { fillStyle, strokeStyle: "#000", lineWidth: 1.25 });
  context.fill();
  context.stroke();
}
