"""python benchmarks/player.py VIDEO SHAKA_JS: plays ladders in Shaka Player in Chromium, and has it switch rungs.

SHAKA_JS is dist/shaka-player.compiled.js, from `npm install shaka-player`. VIDEO should last about ten seconds.
"""

import shutil
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

import gazecast

# Each rung in turn is chosen while the video plays, and must show before the next is.
PLAY = """async (manifest) => {
  const video = document.querySelector("video"), player = new shaka.Player(), errors = [], shown = [];
  const until = async (done) => {
    for (let n = 0; !done() && n < 1200; n++) await new Promise((wake) => setTimeout(wake, 50));
  };
  player.addEventListener("error", (event) => errors.push(event.detail.code));
  await player.attach(video);
  player.configure({abr: {enabled: false}});
  await player.load(manifest).catch((error) => errors.push(error.code));
  if (errors.length) return {errors};
  await video.play();
  for (const track of player.getVariantTracks()) {
    player.selectVariantTrack(track, true);
    const from = video.currentTime;
    await until(() => video.ended || (video.videoHeight === track.height && video.currentTime > from + 1));
    shown.push([track.height, video.videoHeight, +video.currentTime.toFixed(1)]);
  }
  await until(() => video.ended);
  const subtitles = player.getTextTracks().map((track) => track.language);
  return {"asked, shown, at": shown, ended: video.ended, subtitles, errors};
}"""


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        shutil.copy(sys.argv[2], Path(folder, "shaka.js"))
        Path(folder, "index.html").write_text('<video muted></video><script src="shaka.js"></script>')
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        maps = gazecast.predict(sys.argv[1])
        cases = {"a.m3u8": "h264", "b.mpd": "h264"} | ({"c.mpd": "av1"} if shutil.which("SvtAv1EncApp") else {})
        for name, codec in cases.items():
            options = {"codec": codec, "crf": 30, "preset": "veryfast", "keyframe_interval_s": 1, "protect": False}
            gazecast.encode(
                sys.argv[1], Path(folder, name), ladder="180p:400k,144p:250k,90p:120k", maps=maps, **options
            )
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            print(name, codec, page.evaluate(PLAY, name), flush=True)
        server.shutdown()
