/** The direction of view in a panorama. Vectors are forward, left and up, as in ambisonics. */

import { clamp } from "./numbers.js";

const DEGREE = Math.PI / 180;
const NEAREST = 0.05; // the cosine beyond which a direction is too far to the side to project

/**
 * @param {number} x  a share of the panorama's width
 * @param {number} y
 */
export function directionOf(x, y) {
  const [azimuth, elevation] = [(0.5 - x) * 2 * Math.PI, (0.5 - y) * Math.PI];
  return [Math.cos(elevation) * Math.cos(azimuth), Math.cos(elevation) * Math.sin(azimuth), Math.sin(elevation)];
}

export class Head {
  x = 0.5;
  y = 0.5;
  /** Across the view, in radians. */
  field = 100 * DEGREE;

  /**
   * @param {number} x
   * @param {number} y
   */
  face(x, y) {
    this.x = x - Math.floor(x);
    this.y = clamp(y, 0, 1);
  }

  /**
   * @param {number} right  in widths of the view
   * @param {number} down
   */
  turn(right, down) {
    this.face(this.x + (right * this.field) / (2 * Math.PI), this.y + (down * this.field) / Math.PI);
  }

  /**
   * Faces a place in the view.
   * @param {number} across  from its middle, in its widths
   * @param {number} below
   */
  centre(across, below) {
    const { forward, right, down } = this.axes();
    const width = 2 * Math.tan(this.field / 2);
    const [x, y, z] = forward.map((part, axis) => part + width * (across * right[axis] + below * down[axis]));
    this.face(0.5 - Math.atan2(y, x) / (2 * Math.PI), 0.5 - Math.atan2(z, Math.hypot(x, y)) / Math.PI);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.field = clamp(this.field / factor, 30 * DEGREE, 110 * DEGREE);
  }

  axes() {
    return {
      forward: directionOf(this.x, this.y),
      right: directionOf(this.x + 0.25, 0.5),
      down: directionOf(this.x, this.y + 0.5),
    };
  }

  /**
   * A function from a place in the panorama to its pixel in a view of that size; null for one behind.
   * @param {number} width
   * @param {number} height
   * @returns {(x: number, y: number) => number[] | null}
   */
  projection(width, height) {
    const { forward, right, down } = this.axes();
    const focalLength = width / 2 / Math.tan(this.field / 2);
    return (x, y) => {
      const [a, b, c] = directionOf(x, y);
      const depth = a * forward[0] + b * forward[1] + c * forward[2];
      if (depth < NEAREST) return null;
      return [
        width / 2 + (focalLength * (a * right[0] + b * right[1] + c * right[2])) / depth,
        height / 2 + (focalLength * (a * down[0] + b * down[1] + c * down[2])) / depth,
      ];
    };
  }
}
