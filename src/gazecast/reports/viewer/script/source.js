/** Giving the media element its picture or video, from inside the page or beside it. */

import { bytesOf } from "./data.js";
import { contextOf, find, make, onClick, say } from "./dom.js";

/** @typedef {HTMLVideoElement | HTMLImageElement} Media */

const LENGTH_TOLERANCE_S = 1;

/** @param {Media} media */
export function hasPicture(media) {
  return media instanceof HTMLVideoElement ? media.readyState >= media.HAVE_CURRENT_DATA : media.naturalWidth > 0;
}

/**
 * Browsers let a page on disk show the file beside it, but read its pixels and samples only once the user chooses it.
 * @param {Media} media  with a picture
 */
export function isReadable(media) {
  if (media.src.startsWith("blob:")) return true;
  const context = contextOf(make("canvas", { width: 1, height: 1 }));
  context.drawImage(media, 0, 0, 1, 1);
  try {
    return Boolean(context.getImageData(0, 0, 1, 1));
  } catch {
    return false;
  }
}

/** @param {string} purpose  such as "To save a picture" */
export function askForVideo(purpose) {
  const button = find("#choose", HTMLButtonElement);
  button.hidden = false;
  say(`${purpose}, press “Choose the video” and pick ${button.dataset.name}. It stays on your computer.`);
}

/**
 * @param {Media} media
 * @param {import("./data.js").Summary} summary
 */
export async function load(media, summary) {
  if (summary.link && media instanceof HTMLVideoElement) {
    link(media, summary);
    return;
  }
  media.addEventListener("error", () => say("This browser cannot play the video. Try a current Chrome or Firefox."));
  const parts = [];
  for (let number = 0; number < summary.parts; number++) {
    parts.push(new Blob([await bytesOf(`part${number}`)]));
    find(`#part${number}`, HTMLElement).textContent = "";
  }
  const type = media instanceof HTMLVideoElement ? "video/mp4" : "image/jpeg";
  media.src = URL.createObjectURL(new Blob(parts, { type }));
}

/**
 * @param {HTMLVideoElement} video
 * @param {import("./data.js").Summary} summary
 */
function link(video, summary) {
  const input = find("#file", HTMLInputElement);
  video.addEventListener("error", () =>
    askForVideo("The video is not beside this page, or cannot be played. To go on"),
  );
  video.addEventListener("loadeddata", () => {
    const hasOtherShape = !summary.sphere && Math.abs(video.videoWidth / video.videoHeight / summary.aspect - 1) > 0.03;
    if (hasOtherShape || Math.abs(video.duration - summary.duration) > LENGTH_TOLERANCE_S) {
      askForVideo("This is not the video that the maps were made from. To go on");
    } else if (summary.soundField && !isReadable(video)) {
      askForVideo("For the sound to turn with the view");
    } else if (isReadable(video)) {
      find("#choose", HTMLElement).hidden = true;
    }
  });
  onClick("choose", () => input.click());
  input.addEventListener("change", () => {
    if (!input.files?.length) return;
    const time = video.currentTime;
    video.src = URL.createObjectURL(input.files[0]);
    video.currentTime = time;
  });
  video.src = summary.link;
}
