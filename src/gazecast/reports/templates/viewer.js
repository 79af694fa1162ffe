const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const media = byId("media"), moving = media.tagName === "VIDEO";
const panes = [...document.querySelectorAll("figure canvas")];
const VIEW = { width: 800, height: 450, half: Math.tan((50 * Math.PI) / 180) };
const TALKING = "#46f06e", ROW = 20, MARGIN = 70;
const head = { yaw: 0, pitch: 0 };

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const surface = (width, height) => new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });

/** The index of the last of `count` rising values that is at most `limit`, or 0. */
function lastUpTo(count, valueAt, limit) {
  let low = 0, high = count;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (valueAt(middle) <= limit + 1e-3) low = middle;
    else high = middle;
  }
  return low;
}

async function unpack(maps) {
  const stream = new Blob([bytes(maps.levels)]).stream().pipeThrough(new DecompressionStream("deflate"));
  maps.levels = new Uint8Array(await new Response(stream).arrayBuffer());
  maps.context = surface(maps.width, maps.height);
}

/** The map at that time, blended within a shot, through a table of RGBA colours. */
function paintMap(context, maps, time, colours, opacity) {
  const { times, levels, width, height } = maps, size = width * height;
  const before = lastUpTo(times.length, (index) => times[index], time);
  const after = before + 1 < times.length && !maps.cuts.includes(before + 1) ? before + 1 : before;
  const share = after > before ? Math.max(0, (time - times[before]) / (times[after] - times[before])) : 0;
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < size; pixel++) {
    const level = Math.round((1 - share) * levels[before * size + pixel] + share * levels[after * size + pixel]);
    for (let part = 0; part < 4; part++) image.data[4 * pixel + part] = colours[4 * level + part];
  }
  maps.context.putImageData(image, 0, 0);
  context.globalAlpha = opacity;
  context.drawImage(maps.context.canvas, 0, 0, context.canvas.width, context.canvas.height);
  context.globalAlpha = 1;
}

// A ring at the edge of a source leaves the heat map inside it visible.
const ring = Array.from({ length: 256 }, (_, level) => [255, 90, 220, 255 * Math.exp(-(((level - 150) / 22) ** 2))]).flat();

function paintFaces(context, time) {
  const { width, height } = context.canvas, faces = data.faces;
  const last = lastUpTo(faces.length, (index) => faces[index][0], time);
  context.lineWidth = Math.max(1.5, width / 500);
  context.font = `${Math.max(11, width / 80)}px system-ui`;
  for (let index = last; faces[index]?.[0] === faces[last][0]; index--) {
    const [seen, track, x0, y0, x1, y1, talking] = faces[index];
    if (Math.abs(time - seen) > 0.2) break;
    context.strokeStyle = context.fillStyle = talking ? TALKING : "#eee";
    for (const turn of data.sphere ? [-1, 0, 1] : [0]) {
      context.strokeRect((x0 + turn) * width, y0 * height, (x1 - x0) * width, (y1 - y0) * height);
      context.fillText(track, (x0 + turn) * width, y0 * height - 5);
    }
  }
}

function paintGaze(context, time) {
  const { width, height } = context.canvas;
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000", lineWidth: 1 });
  for (const [start, length, x, y] of data.gaze) {
    if (time < start || time >= start + length) continue;
    context.beginPath();
    context.arc(x * width, y * height, Math.max(2, width / 250), 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

let rays = { pitch: NaN };

/** For each pixel of the view at yaw 0, its place on the sphere. Yaw only slides those sideways. */
function raysOf(pitch) {
  if (rays.pitch === pitch) return rays.places;
  const places = new Float32Array(2 * VIEW.width * VIEW.height), cos = Math.cos(pitch), sin = Math.sin(pitch);
  for (let pixel = 0; pixel < places.length / 2; pixel++) {
    const right = ((2 * (pixel % VIEW.width) + 1) / VIEW.width - 1) * VIEW.half;
    const down = ((2 * Math.floor(pixel / VIEW.width) + 1 - VIEW.height) / VIEW.width) * VIEW.half;
    const forward = cos + down * sin, up = sin - down * cos;
    places[2 * pixel] = 0.5 + Math.atan2(right, forward) / (2 * Math.PI);
    places[2 * pixel + 1] = Math.atan2(Math.sqrt(forward * forward + right * right), up) / Math.PI;
  }
  rays = { pitch, places };
  return places;
}

function lookInto(context) {
  const { width, height } = context.canvas, from = context.getImageData(0, 0, width, height).data;
  const view = new ImageData(VIEW.width, VIEW.height), places = raysOf(head.pitch);
  const slide = 1 + ((head.yaw / (2 * Math.PI)) % 1);
  for (let pixel = 0; pixel < places.length / 2; pixel++) {
    const x = (places[2 * pixel] + slide + 1) * width - 0.5, y = Math.min(Math.max(places[2 * pixel + 1] * height - 0.5, 0), height - 1.001);
    const across = x % 1, down = y % 1, row = 4 * width * (y | 0);
    const left = row + 4 * ((x | 0) % width), right = row + 4 * (((x | 0) + 1) % width);
    for (let part = 0; part < 4; part++) {
      const upper = from[left + part] + across * (from[right + part] - from[left + part]);
      const lower = from[left + 4 * width + part] + across * (from[right + 4 * width + part] - from[left + 4 * width + part]);
      view.data[4 * pixel + part] = upper + down * (lower - upper);
    }
  }
  return view;
}

function paintTimeline(time) {
  const canvas = byId("timeline"), context = canvas.getContext("2d");
  // A long video has many people; they share at most eight rows.
  const tracks = [...new Set(data.turns.map(([track]) => track))].sort((a, b) => a - b), rows = Math.min(tracks.length, 8);
  Object.assign(canvas, { width: canvas.clientWidth, height: ROW * rows });
  const scale = (canvas.width - MARGIN) / media.duration;
  context.font = "13px system-ui";
  for (let row = 0; row < rows; row++) {
    context.fillStyle = "#aab0b6";
    context.fillText(tracks.length > rows ? "Talking" : tracks[row] ? `Person ${tracks[row]}` : "Off screen", 0, ROW * row + 14);
    context.fillStyle = "#262a2f";
    context.fillRect(MARGIN, ROW * row + 2, canvas.width, ROW - 4);
  }
  context.fillStyle = TALKING;
  for (const [track, start, end] of data.turns) {
    context.fillRect(MARGIN + start * scale, ROW * (tracks.indexOf(track) % rows) + 2, (end - start) * scale, ROW - 4);
  }
  context.fillStyle = "#fff";
  context.fillRect(MARGIN + time * scale - 1, 0, 2, canvas.height);
}

let whole;

function draw() {
  const time = media.currentTime ?? 0, looking = byId("look").checked;
  whole ??= surface(media.videoWidth ?? media.naturalWidth, media.videoHeight ?? media.naturalHeight);
  document.body.classList.toggle("looking", looking);
  panes.forEach((pane, number) => {
    whole.drawImage(media, 0, 0, whole.canvas.width, whole.canvas.height);
    paintMap(whole, data.maps[number], time, data.colours, byId("opacity").valueAsNumber);
    if (data.direction && byId("direction").checked) paintMap(whole, data.direction, time, ring, 0.9);
    if (data.faces.length && byId("faces").checked) paintFaces(whole, time);
    if (byId("gaze").checked) paintGaze(whole, time);
    const { width, height } = looking ? VIEW : whole.canvas;
    Object.assign(pane, { width, height });
    if (looking) pane.getContext("2d").putImageData(lookInto(whole), 0, 0);
    else pane.getContext("2d").drawImage(whole.canvas, 0, 0);
  });
  if (moving) {
    Object.assign(byId("seek"), { max: media.duration, value: time });
    byId("clock").textContent = `${(data.start + time).toFixed(2)} s`;
    byId("play").textContent = media.paused ? "Play" : "Pause";
    if (data.turns.length) paintTimeline(time);
  }
  document.body.dataset.time = time;
}

function turn(right, up) {
  if (!data.sphere) return;
  byId("look").checked = true;
  head.yaw += right;
  head.pitch = Math.min(Math.max(head.pitch + up, -Math.PI / 2), Math.PI / 2);
  draw();
}

function follow() {
  draw();
  if (!media.paused) media.requestVideoFrameCallback(follow);
}

for (const pane of panes) {
  pane.onpointerdown = (event) => pane.setPointerCapture(event.pointerId);
  pane.onpointermove = (event) => {
    if (event.buttons) turn((-2 * event.movementX) / pane.clientWidth, (2 * event.movementY) / pane.clientWidth);
  };
  pane.onkeydown = (event) => {
    const step = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, 0.1], ArrowDown: [0, -0.1] }[event.key];
    if (step) turn(...step);
    return !step;
  };
}
for (const id of ["opacity", "direction", "faces", "gaze", "look"]) byId(id).oninput = draw;
byId("play").onclick = () => (media.paused ? media.play() : media.pause());
byId("seek").oninput = () => (media.currentTime = byId("seek").valueAsNumber);
byId("timeline").onclick = (event) => {
  media.currentTime = (media.duration * (event.offsetX - MARGIN)) / (event.target.clientWidth - MARGIN);
};
media.onerror = () => (byId("fault").hidden = false);
media.onplay = follow;
media.onload = media.onloadeddata = media.onseeked = media.onpause = window.onresize = draw;
if (moving) media.requestVideoFrameCallback(draw);

await Promise.all([...data.maps, data.direction].filter(Boolean).map(unpack));
const parts = [...document.querySelectorAll(".part")].map((part) => bytes(part.textContent));
media.src = URL.createObjectURL(new Blob(parts, { type: moving ? "video/mp4" : "image/jpeg" }));
