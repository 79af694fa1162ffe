/** Joins the parts, and draws whenever something has changed. */

import { readSummary, Segments } from "./data.js";
import { find, fitted, onClick, say } from "./dom.js";
import { Head } from "./head.js";
import { drawKey } from "./heat.js";
import { enableKeys } from "./keyboard.js";
import { enableLooking } from "./looking.js";
import { drawDot } from "./marks.js";
import { Panes } from "./panes.js";
import { Player } from "./player.js";
import { ScoreSeries } from "./scores.js";
import { layerOf, readSettings } from "./settings.js";
import { saveSnapshot } from "./snapshot.js";
import { TurningSound } from "./sound.js";
import { askForVideo, hasPicture, isReadable, load } from "./source.js";
import { Timeline } from "./timeline.js";

addEventListener("unhandledrejection", (event) => say(String(event.reason?.message ?? event.reason)));

const summary = await readSummary();
const video = document.querySelector("video");
const media = video ?? find("#media", HTMLImageElement);
const head = new Head();
const player = video && new Player(video, summary);
const timeline = player && new Timeline(player);
const sound = video && summary.soundField && new TurningSound(video, summary.soundField);
const panes = new Panes(summary, media, head);
const segments = new Segments(summary, redraw);

let settings = readSettings();
/** @type {ScoreSeries[]} */
let scores = [];
let scoresFor = "";
let isStale = true;
let isScheduled = false;
let drawnFrame = -1;
/** The time of the frame that a playing video last showed, which its clock only approximates. */
let presentedTime = Number.NaN;

function redraw() {
  isStale = true;
  schedule();
}

function schedule() {
  if (!isScheduled) requestAnimationFrame(tick);
  isScheduled = true;
}

function tick() {
  isScheduled = false;
  timeline?.update();
  if (video && !video.paused) schedule();
  const frame = player?.frameOnScreen(presentedTime) ?? 0;
  const time = player?.frameTimes[frame] ?? 0;
  const segment = segments.at(time);
  // Until all of them are there, the last complete view stays: never a new map over an old picture.
  if (!segment || !hasPicture(media) || video?.seeking || (!isStale && frame === drawnFrame)) return;
  panes.draw(segment, time, settings);
  panes.caption(scores, time, settings);
  [isStale, drawnFrame] = [false, frame];
  document.body.dataset.frame = String(frame);
}

function applySettings() {
  settings = readSettings();
  document.body.classList.toggle("looking", settings.looking);
  sound?.face(settings.looking ? head : null);
  const [all, wanted] = [summary.scores, `${settings.muted} ${settings.condition}`];
  if (all && wanted !== scoresFor) {
    scores = summary.panes.map((_, pane) => new ScoreSeries(all[layerOf(summary, pane, settings)], settings.condition));
    scoresFor = wanted;
    timeline?.setScores(scores);
  }
  redraw();
}

function drawLegend() {
  const key = fitted(find("#scale", HTMLCanvasElement));
  key.context.clearRect(0, 0, key.width, key.height);
  drawKey(key.context, summary);
  for (const sign of document.querySelectorAll(".sign canvas")) {
    if (sign instanceof HTMLCanvasElement) drawDot(fitted(sign).context, [9, 9], 6, Number(sign.dataset.condition));
  }
}

function save() {
  const time = player?.frameTimes[drawnFrame] ?? 0;
  const segment = segments.at(time);
  if (!segment || !hasPicture(media)) return;
  if (!isReadable(media)) {
    askForVideo("To save a picture");
    return;
  }
  saveSnapshot(panes, panes.copies(segment, time, settings), player && summary.start + time, settings.gaze);
}

/** @param {Player} player */
function enablePlaying(player) {
  const speed = find("#speed", HTMLSelectElement);
  speed.addEventListener("input", () => {
    player.video.defaultPlaybackRate = player.video.playbackRate = Number(speed.value);
  });
  onClick("play", () => player.toggle());
  onClick("previous-frame", () => player.step(-1));
  onClick("next-frame", () => player.step(1));
  onClick("previous-cut", () => player.jumpToCut(-1));
  onClick("next-cut", () => player.jumpToCut(1));
  /** @type {VideoFrameRequestCallback} */
  const onFrame = (_, { mediaTime }) => {
    presentedTime = mediaTime;
    redraw();
    player.video.requestVideoFrameCallback(onFrame);
  };
  player.video.requestVideoFrameCallback?.(onFrame);
}

for (const type of ["load", "loadeddata"]) media.addEventListener(type, () => say(""));
for (const type of ["load", "loadeddata", "canplay", "play", "pause", "seeking", "seeked", "ended", "durationchange"]) {
  media.addEventListener(type, redraw);
}
document.addEventListener("input", applySettings);
new ResizeObserver(() => {
  drawLegend();
  redraw();
}).observe(find("#panes", HTMLElement));
onClick("save", save);
enableKeys(player, head, applySettings);
if (player) enablePlaying(player);
if (summary.sphere) for (const canvas of panes.canvases) enableLooking(canvas, head, applySettings);
applySettings();
await load(media, summary);
