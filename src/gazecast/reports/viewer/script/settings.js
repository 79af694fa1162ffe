/** What the controls are set to. */

import { find, isTicked } from "./dom.js";

/** @typedef {ReturnType<typeof readSettings>} Settings */

export function readSettings() {
  const condition = document.getElementById("condition");
  return {
    opacity: find("#opacity", HTMLInputElement).valueAsNumber,
    muted: isTicked("muted"),
    looking: isTicked("look"),
    direction: isTicked("direction"),
    faces: isTicked("faces"),
    gaze: isTicked("gaze"),
    condition: condition instanceof HTMLSelectElement ? Number(condition.value) : 0,
  };
}

/**
 * The key of the maps that a pane shows.
 * @param {import("./data.js").Summary} summary
 * @param {number} pane
 * @param {Settings} settings
 */
export function layerOf(summary, pane, settings) {
  return `${settings.muted && summary.panes[pane].hasMuted ? "muted" : "heard"}${pane}`;
}
