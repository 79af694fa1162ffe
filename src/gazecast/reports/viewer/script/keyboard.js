/** Keys work wherever the focus is, unless the control that has it uses them itself. */

import { isTicked } from "./dom.js";

const TURN = 0.08; // of the view's width
const ZOOM = 1.2;

/**
 * @param {import("./player.js").Player | null} player
 * @param {import("./head.js").Head} head
 * @param {() => void} onChange
 */
export function enableKeys(player, head, onChange) {
  document.addEventListener("keydown", (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !/^[[\]]$/.test(event.key); // AltGr types these
    if (isShortcut || event.metaKey || !(event.target instanceof Element) || usesKey(event.target, event.key)) return;
    const onSlider = event.target.id === "seek";
    const actions = {
      l: () => document.getElementById("look")?.click(),
      m: () => document.getElementById("muted")?.click(),
      s: () => document.getElementById("save")?.click(),
      ...(player && playingKeys(player, event.shiftKey ? 10 : 1)),
      ...(player && onSlider && sliderKeys(player)),
      ...(isTicked("look") && !onSlider && lookingKeys(head)),
    };
    const action = new Map(Object.entries(actions)).get(event.key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    action();
    onChange();
  });
}

/**
 * @param {Element} target
 * @param {string} key
 */
function usesKey(target, key) {
  if (key === " ") return target.matches("button, summary, select, [type=checkbox]");
  return target.matches("select") || (target.matches("[type=range]") && key.startsWith("Arrow"));
}

/**
 * @param {import("./player.js").Player} player
 * @param {number} seconds
 */
function playingKeys(player, seconds) {
  return {
    " ": () => player.toggle(),
    k: () => player.toggle(),
    arrowleft: () => player.seek(player.time - seconds),
    arrowright: () => player.seek(player.time + seconds),
    ",": () => player.step(-1),
    ".": () => player.step(1),
    "[": () => player.jumpToCut(-1),
    "]": () => player.jumpToCut(1),
  };
}

/** @param {import("./player.js").Player} player */
function sliderKeys(player) {
  return {
    arrowdown: () => player.step(-1),
    arrowup: () => player.step(1),
    pagedown: () => player.seek(player.time - player.duration / 10),
    pageup: () => player.seek(player.time + player.duration / 10),
    home: () => player.seek(0),
    end: () => player.seek(player.duration),
  };
}

/** @param {import("./head.js").Head} head */
function lookingKeys(head) {
  return {
    arrowleft: () => head.turn(-TURN, 0),
    arrowright: () => head.turn(TURN, 0),
    arrowup: () => head.turn(0, -TURN),
    arrowdown: () => head.turn(0, TURN),
    "+": () => head.zoom(ZOOM),
    "=": () => head.zoom(ZOOM),
    "-": () => head.zoom(1 / ZOOM),
  };
}
