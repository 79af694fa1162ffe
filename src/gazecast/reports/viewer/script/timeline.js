/** The slider, and the lanes of scores and people. They share one axis and one playhead. */

import { find, make, onClick, setText } from "./dom.js";
import { clamp, clockText } from "./numbers.js";

const PEOPLE_AT_FIRST = 6;
const CURVE_POINTS = 400;
const SHORTEST_BIN_S = 0.3;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const TICK_SPACING_PX = 70;
const SVG = "http://www.w3.org/2000/svg";

export class Timeline {
  #slider = find("#seek", HTMLElement);
  #showsEveryone = false;
  /** @type {import("./scores.js").ScoreSeries[]} */
  #scores = [];

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const timeline = find("#timeline", HTMLElement);
    // A finger on a lane may be scrolling the page, so there it seeks only once it has tapped or moved sideways.
    timeline.addEventListener("pointerdown", (event) => {
      const track = event.target instanceof Element && event.target.closest(".track");
      if (!track || event.button) return;
      timeline.setPointerCapture(event.pointerId);
      if (event.pointerType !== "touch" || track === this.#slider) this.#seekTo(event);
    });
    for (const type of /** @type {const} */ (["pointermove", "pointerup"])) {
      timeline.addEventListener(type, (event) => {
        const isScrolling = type === "pointermove" && Math.abs(event.movementY) > Math.abs(event.movementX);
        if (timeline.hasPointerCapture(event.pointerId) && !isScrolling) this.#seekTo(event);
      });
    }
    onClick("everyone", () => {
      this.#showsEveryone = !this.#showsEveryone;
      this.#layPeople();
    });
    new ResizeObserver(() => this.#layRuler()).observe(this.#slider);
    player.video.addEventListener("durationchange", () => this.#layAll());
    this.#layAll();
  }

  /** @param {import("./scores.js").ScoreSeries[]} scores  for each pane */
  setScores(scores) {
    this.#scores = scores;
    this.#layScores();
  }

  /** Moves the playhead and the clock to the player's time. */
  update() {
    const { time, duration, frame, frameTimes, summary, video } = this.player;
    const clock = `${clockText(summary.start + time)} / ${clockText(summary.start + duration)}`;
    find("#playhead", HTMLElement).style.left = `${100 * clamp(time / duration, 0, 1)}%`;
    setText(find("#clock", HTMLElement), clock);
    setText(find("#frame", HTMLElement), `frame ${frame + 1} of ${frameTimes.length}`);
    setText(find("#play", HTMLElement), video.paused ? "Play" : "Pause");
    const spoken = video.paused ? time : Math.floor(time); // a screen reader cannot keep up with every frame
    this.#slider.setAttribute("aria-valuemax", duration.toFixed(2));
    this.#slider.setAttribute("aria-valuenow", spoken.toFixed(2));
    this.#slider.setAttribute("aria-valuetext", clockText(summary.start + spoken));
  }

  /** @param {PointerEvent} event */
  #seekTo(event) {
    const { left, width } = this.#slider.getBoundingClientRect();
    this.player.seek(((event.clientX - left) / width) * this.player.duration);
  }

  #layAll() {
    this.#layRuler();
    this.#layScores();
    this.#layPeople();
  }

  #layRuler() {
    const { duration, summary } = this.player;
    const width = this.#slider.clientWidth;
    const step = TICK_STEPS_S.find((each) => (each / duration) * width >= TICK_SPACING_PX) ?? Infinity;
    const labels = [];
    for (let tick = Math.ceil(summary.start / step) * step; tick < summary.start + duration; tick += step) {
      const left = ((tick - summary.start) / duration) * width;
      const label = make("span", {}, clockText(tick, 0));
      label.style.cssText = `left: ${left}px; bottom: 0; border-left: 1px solid #8a929b`;
      if (left < width - 0.7 * TICK_SPACING_PX) labels.push(label);
    }
    const cuts = summary.cuts.map((cut) => `M${cut} 0v0.5`).join("");
    this.#slider.replaceChildren(this.#chart({ cuts }), ...labels);
  }

  #layScores() {
    const binLength = Math.max(SHORTEST_BIN_S, this.player.duration / CURVE_POINTS);
    const curves = this.#scores.map((series) => series.binned(binLength));
    const means = curves.flat().map(({ mean }) => mean);
    const [low, high] = [Math.min(0, ...means), Math.ceil(Math.max(1, ...means))];
    const y = (/** @type {number} */ score) => 0.94 - (0.88 * (score - low)) / (high - low);
    const lanes = curves.map((points, pane) => {
      const curve = points
        .map(({ bin, time, mean }, index) => `${points[index - 1]?.bin === bin - 1 ? "L" : "M"}${time} ${y(mean)}h0`)
        .join("");
      const worst = this.#scores[pane].worstMoments();
      let presses = 0;
      const text = make("span", {}, this.player.summary.panes[pane].label, make("small", {}, "Go to worst score"));
      const button = make("button", { type: "button" }, text);
      button.addEventListener("click", () => {
        this.player.video.pause();
        if (worst.length) this.player.seek(worst[presses++ % worst.length]);
      });
      const [top, zero] = [make("span", {}, `NSS ${high}`), make("span", {}, "0")];
      zero.style.bottom = `${100 * (1 - y(0))}%`;
      const chart = this.#chart({ chance: `M0 ${y(0)}H${this.player.duration}`, curve });
      return make("div", { className: "lane scores" }, button, make("div", { className: "track" }, chart, top, zero));
    });
    find("#score-lanes", HTMLElement).replaceChildren(...lanes);
  }

  #layPeople() {
    const { people } = this.player.summary;
    const total = (/** @type {number[][]} */ spans) => spans.reduce((sum, [start, end]) => sum + end - start, 0);
    const ranked = people.toSorted((a, b) => total(b.turns) - total(a.turns) || total(b.seen) - total(a.seen));
    const shown = new Set(this.#showsEveryone ? people : ranked.slice(0, PEOPLE_AT_FIRST));
    const lanes = people
      .filter((person) => shown.has(person))
      .map((person) => this.#personLane(person, total(person.turns)));
    find("#people-lanes", HTMLElement).replaceChildren(...lanes);
    const button = find("#everyone", HTMLElement);
    button.hidden = people.length <= PEOPLE_AT_FIRST;
    button.ariaExpanded = String(this.#showsEveryone);
    setText(button, this.#showsEveryone ? "Show those who talk most" : `Show ${people.length - PEOPLE_AT_FIRST} more`);
  }

  /**
   * @param {import("./data.js").Person} person
   * @param {number} talked  in seconds
   */
  #personLane({ name, portrait, seen, turns }, talked) {
    const amount = talked < 100 ? `${talked.toFixed(talked < 10 ? 1 : 0)} s` : `${Math.round(talked / 60)} min`;
    const text = make("span", {}, name, make("small", {}, talked ? `talks ${amount}` : "silent"));
    const button = make("button", { type: "button", title: `Go to the next ${talked ? "turn" : "appearance"}` }, text);
    if (portrait) button.prepend(make("img", { src: `data:image/jpeg;base64,${portrait}`, alt: "" }));
    button.addEventListener("click", () => this.player.jumpToNext(talked ? turns : seen));
    /** @type {(spans: number[][], top: number) => string} */
    const bars = (spans, top) => spans.map(([start, end]) => `M${start} ${top}H${end}V${1 - top}H${start}z`).join("");
    const chart = this.#chart({ seen: bars(seen, 0.43), turns: bars(turns, 0.22) });
    return make("div", { className: "lane" }, button, make("div", { className: "track" }, chart));
  }

  /** @param {Record<string, string>} paths  by class; x is in seconds, and y runs from 0 to 1 */
  #chart(paths) {
    const chart = document.createElementNS(SVG, "svg");
    chart.setAttribute("viewBox", `0 0 ${this.player.duration} 1`);
    chart.setAttribute("preserveAspectRatio", "none");
    chart.setAttribute("aria-hidden", "true");
    for (const [name, outline] of Object.entries(paths)) {
      const path = chart.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("class", name);
      path.setAttribute("d", outline);
    }
    return chart;
  }
}
