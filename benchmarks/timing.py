"""What the speed benchmarks share: the timing clips, and measuring a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path

CLIPS = Path("runs/clips")
GAZECAST = [Path(sys.executable).with_name("gazecast")]


def ffmpeg(*arguments):
    return ["ffmpeg", "-v", "error", "-nostdin", *arguments]


def measure(command, repeats=3):
    """The shortest wall time in seconds, and the peak memory in MB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(errors.decode())
        times.append(time.perf_counter() - start)
    return min(times), usage.ru_maxrss / 1024


def made(name, *arguments):
    """A clip that ffmpeg makes once."""
    path = CLIPS / name
    if not path.exists():
        CLIPS.mkdir(parents=True, exist_ok=True)
        measure(ffmpeg(*arguments, "-y", draft := path.with_stem("draft")), 1)
        draft.rename(path)
    return path


def meeting(data, name, width, rate, *options, seconds=20):
    """360 with ambisonics. The noise stands in for the detail that enlarging cannot add."""
    picture = ["-vf", f"scale={width}:{width // 2},noise=alls=6:allf=t", "-c:v", "libx264", "-preset", "veryfast"]
    source = ["-stream_loop", "-1", "-i", data / "spatial/meeting.mp4", "-t", seconds]
    return made(name, *source, *picture, "-b:v", rate, *options, "-c:a", "copy")


def conversation(data, seconds=60):
    source = ["-stream_loop", "-1", "-i", data / "conversations/media/022.mp4", "-t", seconds]
    return made(f"720p-{seconds}s.mp4", *source, "-c", "copy")
