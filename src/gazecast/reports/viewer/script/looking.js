/** Looking around with a mouse or a finger. */

import { find } from "./dom.js";

const CLICK_PX = 6; // a press that moves less is a click

/**
 * A press on the panorama looks there. Within the view, a drag turns it and a click centres that place.
 * @param {HTMLCanvasElement} canvas
 * @param {import("./head.js").Head} head
 * @param {() => void} onTurn
 */
export function enableLooking(canvas, head, onTurn) {
  const looking = find("#look", HTMLInputElement);
  let last = { x: 0, y: 0 };
  let moved = 0;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    last = { x: event.clientX, y: event.clientY };
    moved = looking.checked ? 0 : CLICK_PX;
    if (looking.checked) return;
    head.face(event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight);
    looking.checked = true;
    onTurn();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary || !canvas.hasPointerCapture(event.pointerId)) return;
    const [right, down] = [event.clientX - last.x, event.clientY - last.y];
    last = { x: event.clientX, y: event.clientY };
    moved += Math.hypot(right, down);
    head.turn(-right / canvas.clientWidth, -down / canvas.clientWidth);
    onTurn();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!event.isPrimary || !canvas.hasPointerCapture(event.pointerId) || moved >= CLICK_PX) return;
    const { clientWidth: width, clientHeight: height } = canvas;
    head.centre((event.offsetX - width / 2) / width, (event.offsetY - height / 2) / width);
    onTurn();
  });
}
