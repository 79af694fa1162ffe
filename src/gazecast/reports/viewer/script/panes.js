/** The pictures, with their layers and captions. */

import { contextOf, find, fitted, make, setText } from "./dom.js";
import { MapPainter } from "./heat.js";
import { drawFaces, drawGaze } from "./marks.js";
import { Panorama } from "./panorama.js";
import { scoreText } from "./scores.js";
import { layerOf } from "./settings.js";

/** @typedef {import("./settings.js").Settings} Settings */

/** The pixels of a saved picture for each pixel of the page. */
export const SAVED_SCALE = 2;

export class Panes {
  figures = [...document.querySelectorAll("figure")];
  canvases = this.figures.map((figure) => find("canvas", HTMLCanvasElement, figure));
  #panorama = new Panorama();

  /**
   * @param {import("./data.js").Summary} summary
   * @param {import("./source.js").Media} media
   * @param {import("./head.js").Head} head
   */
  constructor(summary, media, head) {
    this.summary = summary;
    this.media = media;
    this.head = head;
    this.names = new Map(summary.people.map(({ number, name }) => [number, name]));
    this.heat = new MapPainter(summary.heatColours, summary.levelsPerDoubling);
    this.ring = summary.ringColours && new MapPainter(summary.ringColours, summary.levelsPerDoubling);
  }

  /**
   * @param {import("./data.js").Segment} segment
   * @param {number} time  of the frame
   * @param {Settings} settings
   */
  draw(segment, time, settings) {
    for (const [pane, canvas] of this.canvases.entries()) {
      this.#drawPane(fitted(canvas), this.#panorama, pane, { segment, time, settings });
    }
  }

  /**
   * The same on new canvases, since one that has ever shown an unreadable video cannot be saved.
   * @param {import("./data.js").Segment} segment
   * @param {number} time
   * @param {Settings} settings
   */
  copies(segment, time, settings) {
    return this.canvases.map(({ clientWidth: width, clientHeight: height }, pane) => {
      const context = contextOf(make("canvas", { width: SAVED_SCALE * width, height: SAVED_SCALE * height }));
      context.scale(SAVED_SCALE, SAVED_SCALE);
      this.#drawPane({ context, width, height }, new Panorama(), pane, { segment, time, settings });
      return context.canvas;
    });
  }

  /**
   * @param {{context: CanvasRenderingContext2D, width: number, height: number}} target
   * @param {Panorama} panorama
   * @param {number} pane
   * @param {{segment: import("./data.js").Segment, time: number, settings: Settings}} moment
   */
  #drawPane({ context, width, height }, panorama, pane, { segment, time, settings }) {
    const { summary, media, head } = this;
    /** @type {(whole: CanvasRenderingContext2D, across: number, down: number) => void} */
    const paint = (whole, across, down) => {
      whole.drawImage(media, 0, 0, across, down);
      whole.globalAlpha = settings.opacity;
      whole.drawImage(this.heat.paint(segment.maps[layerOf(summary, pane, settings)], time), 0, 0, across, down);
      whole.globalAlpha = 1;
      if (this.ring && settings.direction)
        whole.drawImage(this.ring.paint(segment.maps.direction, time), 0, 0, across, down);
    };
    /** @type {import("./marks.js").View} */
    const view = { context, width, height, project: (x, y) => [x * width, y * height], shifts: [0] };
    if (settings.looking) {
      panorama.draw(context, media instanceof HTMLVideoElement ? media.videoWidth : media.naturalWidth, head, paint);
      view.project = head.projection(width, height);
    } else {
      paint(context, width, height);
      if (summary.sphere) view.shifts = [-1, 0, 1];
    }
    if (settings.faces) drawFaces(view, segment.faces, time, this.names);
    if (settings.gaze) drawGaze(view, segment.gaze, time, settings.condition, summary.conditions.length > 0);
  }

  /**
   * @param {import("./scores.js").ScoreSeries[]} scores  for each pane; none without real gaze
   * @param {number} time
   * @param {Settings} settings
   */
  caption(scores, time, settings) {
    this.figures.forEach((figure, pane) => {
      const { label, hasMuted } = this.summary.panes[pane];
      const remark = hasMuted ? ", without sound" : ", unchanged";
      setText(find("b", HTMLElement, figure), settings.muted ? label + remark : label);
      if (!scores.length) return;
      const [now, mean] = [scoreText(scores[pane].at(time)), scoreText(scores[pane].mean)];
      const text =
        this.media instanceof HTMLVideoElement ? `Score (NSS) ${now} now, ${mean} overall` : `Score (NSS) ${mean}`;
      setText(find(".score", HTMLElement, figure), text);
    });
  }
}
