/** Playing, seeking and stepping. */

import { clamp, indexAt } from "./numbers.js";

const INTO_FRAME_S = 0.002; // browsers round times, and may show the frame before for one that is exactly on the edge
const LONGEST_LAG_S = 0.25;

export class Player {
  /**
   * @param {HTMLVideoElement} video
   * @param {import("./data.js").Summary} summary
   */
  constructor(video, summary) {
    this.video = video;
    this.summary = summary;
    let microseconds = 0;
    this.frameTimes = Float64Array.from(summary.frameSteps, (step) => {
      microseconds += step;
      return microseconds / 1e6;
    });
  }

  get duration() {
    return Number.isFinite(this.video.duration) ? this.video.duration : this.summary.duration;
  }

  /** It runs on where there is sound but no new frame. */
  get time() {
    return this.video.currentTime;
  }

  get frame() {
    return indexAt(this.frameTimes, this.time);
  }

  /** @param {number} presentedTime  of the frame that the browser last reported, or NaN */
  frameOnScreen(presentedTime) {
    const isCurrent = !this.video.paused && Math.abs(presentedTime - this.time) < LONGEST_LAG_S;
    return isCurrent ? indexAt(this.frameTimes, presentedTime + INTO_FRAME_S) : this.frame;
  }

  toggle() {
    if (!this.video.paused) this.video.pause();
    else this.video.play().catch(() => {}); // it rejects if paused at once, and a fault raises an error event anyway
  }

  /** @param {number} time */
  seek(time) {
    const target = clamp(time, 0, this.duration);
    const frameTime = this.frameTimes[indexAt(this.frameTimes, target + INTO_FRAME_S)];
    const isOnEdge = Math.abs(target - frameTime) < INTO_FRAME_S;
    this.video.currentTime = isOnEdge ? frameTime + INTO_FRAME_S : target;
  }

  /** @param {number} frames */
  step(frames) {
    this.video.pause();
    this.seek(this.frameTimes[clamp(this.frame + frames, 0, this.frameTimes.length - 1)]);
  }

  /** @param {1 | -1} direction */
  jumpToCut(direction) {
    const now = this.frameTimes[this.frame];
    const grace = this.video.paused ? INTO_FRAME_S : 0.5; // or going back while playing would never get past a cut
    const { cuts } = this.summary;
    const cut = direction > 0 ? cuts.find((at) => at > now + INTO_FRAME_S) : cuts.findLast((at) => at < now - grace);
    if (cut !== undefined || direction < 0) this.seek(cut ?? 0);
  }

  /**
   * To the next of these spans, and from the last to the first.
   * @param {number[][]} spans
   */
  jumpToNext(spans) {
    const next = spans.find(([start]) => start > this.time + INTO_FRAME_S) ?? spans[0];
    if (next) this.seek(next[0]);
  }
}
