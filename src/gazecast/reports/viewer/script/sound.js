/** Ambisonic sound, heard through two cardioid microphones that turn with the view. */

import { Head } from "./head.js";
import { isReadable } from "./source.js";

const CHANNELS = 4;
const GLIDE_S = 0.02; // without it, a turn clicks

export class TurningSound {
  /** @type {AudioContext | null} */
  #context = null;
  /** @type {GainNode[][]} by ear and stored channel */
  #gains = [];
  #head = new Head();

  /**
   * @param {HTMLVideoElement} video
   * @param {import("./data.js").SoundField} field
   */
  constructor(video, field) {
    this.field = field;
    // Browsers start sound only after a user's gesture, and would silence a video that the page may not read.
    video.addEventListener("playing", () => {
      if (!this.#context && isReadable(video)) this.#connect(video);
      this.#context?.resume();
    });
  }

  /** @param {Head | null} head  null to face forward */
  face(head) {
    this.#head = head ?? new Head();
    const now = this.#context?.currentTime ?? 0;
    this.#gains.forEach((nodes, ear) => {
      for (const [channel, gain] of this.#gainsOf(ear).entries())
        nodes[channel].gain.setTargetAtTime(gain, now, GLIDE_S);
    });
  }

  /** @param {number} ear  0 for the left */
  #gainsOf(ear) {
    const { forward, right } = this.#head.axes();
    const angle = ear ? this.field.microphoneAngle : -this.field.microphoneAngle;
    const [x, y, z] = forward.map((part, axis) => Math.cos(angle) * part + Math.sin(angle) * right[axis]);
    const cardioid = [0.5, y / 2, z / 2, x / 2];
    return cardioid.map((_, channel) =>
      cardioid.reduce((sum, gain, row) => sum + gain * this.field.toAmbix[row][channel], 0),
    );
  }

  /** @param {HTMLVideoElement} video */
  #connect(video) {
    const context = new AudioContext();
    const splitter = context.createChannelSplitter(CHANNELS);
    const ears = context.createChannelMerger(2);
    context.createMediaElementSource(video).connect(splitter);
    this.#gains = [0, 1].map((ear) =>
      this.#gainsOf(ear).map((gain, channel) => {
        const node = new GainNode(context, { gain });
        splitter.connect(node, channel).connect(ears, 0, ear);
        return node;
      }),
    );
    ears.connect(context.destination);
    this.#context = context;
  }
}
