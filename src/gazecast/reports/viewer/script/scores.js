/** A model's score against real gaze, over time. */

import { indexAt } from "./numbers.js";

const WORST_MOMENTS = 8;
const MOMENT_S = 1;
const LONGEST_GAP_S = 1; // after which a map's score no longer stands for the frame

export class ScoreSeries {
  /**
   * @param {import("./data.js").Scores} scores
   * @param {number} condition
   */
  constructor({ times, values }, condition) {
    this.times = times;
    this.values = values[condition];
    const known = this.values.filter((value) => value !== null);
    this.mean = known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
  }

  /** @param {number} time */
  at(time) {
    const index = indexAt(this.times, time);
    return time - this.times[index] > LONGEST_GAP_S ? null : this.values[index];
  }

  /**
   * The mean of each stretch of that length in which anyone fixates, and the time of its lowest score.
   * @param {number} length
   */
  binned(length) {
    /** @type {Map<number, number[]>} */
    const bins = new Map();
    this.values.forEach((value, index) => {
      const bin = Math.floor(this.times[index] / length);
      if (value !== null) bins.set(bin, [...(bins.get(bin) ?? []), index]);
    });
    const score = (/** @type {number} */ index) => this.values[index] ?? 0;
    return [...bins].map(([bin, members]) => ({
      bin,
      time: members.reduce((sum, index) => sum + this.times[index], 0) / members.length,
      mean: members.reduce((sum, index) => sum + score(index), 0) / members.length,
      lowestAt: this.times[members.reduce((low, index) => (score(index) < score(low) ? index : low))],
    }));
  }

  /** The times at which the model does worst, the very worst first. */
  worstMoments() {
    const seconds = this.binned(MOMENT_S).sort((a, b) => a.mean - b.mean);
    return seconds.slice(0, Math.min(WORST_MOMENTS, Math.ceil(seconds.length / 3))).map(({ lowestAt }) => lowestAt);
  }
}

/** @param {number | null} score */
export function scoreText(score) {
  return score === null ? "–" : score.toFixed(2).replace("-", "−");
}
