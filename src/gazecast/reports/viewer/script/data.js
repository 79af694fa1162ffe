/** What page.py packed into the page. Times are seconds from the clip's start, and places are shares of the picture. */

import { clamp } from "./numbers.js";

/**
 * @typedef {object} Person
 * @property {number} number  0 for speech off screen
 * @property {string} name
 * @property {string} portrait  JPEG in base64, or empty
 * @property {number[][]} seen  starts and ends
 * @property {number[][]} turns
 *
 * @typedef {object} Scores
 * @property {number[]} times
 * @property {(number | null)[][]} values  NSS for all observers, then for each condition
 *
 * @typedef {object} SoundField
 * @property {number[][]} toAmbix  from the stored channels to W, Y, Z and X
 * @property {number} microphoneAngle  in radians, to either side
 *
 * @typedef {object} Summary
 * @property {boolean} sphere
 * @property {number} aspect
 * @property {number} start  on the container's clock, which is the one that is shown
 * @property {number} duration  as the file states it, with any sound that outlasts the picture
 * @property {number[]} frameSteps  microseconds from each frame to the next
 * @property {number[]} cuts
 * @property {number} segmentLength
 * @property {number} segments
 * @property {number} levelsPerDoubling
 * @property {number} doublings  of chance, up to the top of the colour key
 * @property {number[]} heatColours  RGBA by level
 * @property {number[] | null} ringColours
 * @property {{label: string, hasMuted: boolean}[]} panes
 * @property {Person[]} people
 * @property {string[]} conditions
 * @property {Record<string, Scores> | null} scores  by layer
 * @property {SoundField | null} soundField
 * @property {string} link  the video's address, if it is not inside the page
 * @property {number} parts  into which it is split, if it is
 *
 * @typedef {object} Maps
 * @property {number[]} times
 * @property {boolean[]} cuts
 * @property {number} width
 * @property {number} height
 * @property {Uint8Array} levels
 *
 * @typedef {object} Segment
 * @property {Record<string, Maps>} maps  by layer: heard0, muted0, heard1, muted1 and direction
 * @property {number[][]} faces  time, person, x0, y0, x1, y1, and 1 if talking
 * @property {number[][]} gaze  start, end, x, y, and the condition's number
 */

const KEPT_SEGMENTS = 8;
const POLL_MS = 15;

/**
 * The bytes in an element, once the browser has read that far.
 * @param {string} id
 */
export async function bytesOf(id) {
  while (document.readyState === "loading" && !document.getElementById(id)?.nextElementSibling) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  const element = document.getElementById(id);
  if (!element) throw new Error("This page is cut off. Ask for it again.");
  const text = atob(element.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** @param {string} id */
async function unpack(id) {
  const stream = new Blob([await bytesOf(id)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(0);
  return { described: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), binary: bytes.subarray(end + 1) };
}

/** @returns {Promise<Summary>} */
export async function readSummary() {
  return (await unpack("summary")).described;
}

/** @param {number} number */
async function readSegment(number) {
  const { described, binary } = await unpack(`segment${number}`);
  /** @type {Segment} */
  const segment = described;
  let offset = 0;
  for (const maps of Object.values(segment.maps)) {
    const levels = binary.subarray(offset, offset + maps.times.length * maps.width * maps.height);
    for (let index = 1; index < levels.length; index++) levels[index] += levels[index - 1];
    maps.levels = levels;
    offset += levels.length;
  }
  return segment;
}

/** Unpacks the segments around the playhead, and forgets the others. */
export class Segments {
  /** @type {Map<number, Segment | null>} null while it is being unpacked; the last used comes last */
  #held = new Map();

  /**
   * @param {Summary} summary
   * @param {() => void} onReady
   */
  constructor(summary, onReady) {
    this.summary = summary;
    this.onReady = onReady;
  }

  /**
   * Null if it is not unpacked yet; `onReady` is then called once it is.
   * @param {number} time
   */
  at(time) {
    const last = this.summary.segments - 1;
    const number = clamp(Math.floor(time / this.summary.segmentLength), 0, last);
    const segment = this.#get(number);
    if (segment) this.#get(Math.min(number + 1, last));
    return segment;
  }

  /** @param {number} number */
  #get(number) {
    const segment = this.#held.get(number);
    this.#held.delete(number);
    this.#held.set(number, segment ?? null);
    if (segment === undefined) {
      readSegment(number).then((read) => {
        if (this.#held.has(number)) this.#held.set(number, read);
        this.onReady();
      });
    }
    for (const old of [...this.#held.keys()].slice(0, -KEPT_SEGMENTS)) this.#held.delete(old);
    return segment ?? null;
  }
}
