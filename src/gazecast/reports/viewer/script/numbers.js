/** Small calculations on times. */

const SLACK_S = 2e-4; // times are stored to a tenth of a millisecond

/**
 * The index of the last of the rising times that has been reached, or 0.
 * @param {ArrayLike<number>} times
 * @param {number} time
 */
export function indexAt(times, time) {
  let [low, high] = [0, times.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time + SLACK_S) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * Such as 0:07.25 or 1:02:07.25.
 * @param {number} seconds
 * @param {number} decimals
 */
export function clockText(seconds, decimals = 2) {
  const rounded = Number(Math.max(0, seconds).toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}
