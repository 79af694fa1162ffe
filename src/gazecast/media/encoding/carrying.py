"""What an output takes over from its source besides the picture: sound, subtitles, chapters, attachments and tags."""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn

from av.container import InputContainer, OutputContainer
from av.stream import AttachmentStream, Disposition, Stream

from gazecast.errors import InputError
from gazecast.media.audio.channels import Channels, sa3d_box
from gazecast.media.audio.track import SoundTrack
from gazecast.media.clip import Clip
from gazecast.media.containers.demuxing import open_container, picture_stream
from gazecast.media.containers.mp4_boxes import box, read_tracks
from gazecast.media.encoding.copying import AddStream, SourceStream
from gazecast.media.encoding.muxing import MATROSKA, MPEG_TS, Container, Packets
from gazecast.media.encoding.sound import OutputSound, is_copied, kept_sound, played_track
from gazecast.media.encoding.subtitles import OutputSubtitles
from gazecast.media.spherical.metadata import spherical_boxes

# Tags about the content. Any other may tell of a place, a time, a person or a device, and makers invent new ones.
_CONTENT_TAGS = {"title", "language", "genre", "show", "season_number", "episode_id", "episode_sort", "synopsis"}
_CONTENT_TAGS |= {"filename", "mimetype"}  # of an attachment
# Tags about the old encode or the old container, which would be untrue of the new one.
_STALE_TAGS = (
    "encoder", "major_brand", "minor_version", "compatible_brands", "vendor_id", "duration", "bps", "number_of_",
    "_statistics_", "stereo_mode", "spherical-video",
)  # fmt: skip


@dataclass(frozen=True)
class CarryOptions:
    """What the user wants of the source's other content."""

    keep_tags: bool = False  # also those of place, time, author and device
    drop: Collection[str] = ()  # of "subtitles", "chapters", "attachments" and "spherical"


@dataclass(frozen=True)
class Carried:
    """Everything of an output but its picture."""

    sounds: list[OutputSound] = field(default_factory=list)
    subtitles: list[OutputSubtitles] = field(default_factory=list)
    attachments: list[AddStream] = field(default_factory=list)
    chapters: list[Any] = field(default_factory=list)  # as PyAV takes them
    tags: Mapping[str, str] = field(default_factory=dict)
    picture_tags: Mapping[str, str] = field(default_factory=dict)
    spherical: bool = True  # whether the picture's layout is declared


def carried_over(
    clip: Clip, container: Container, zero_s: float, options: CarryOptions, note: Callable[[str], None]
) -> Carried:
    """Find, before any work, what goes from the clip into that kind of output. `zero_s` becomes the time 0.

    Raises InputError for anything that the container cannot hold and that is not to be dropped. `note` is told of
    what is converted or left behind.
    """
    return _Survey(clip, container, zero_s, options, note).carried()


@dataclass(frozen=True)
class _Survey:
    clip: Clip
    container: Container
    zero_s: float
    options: CarryOptions
    note: Callable[[str], None]

    def carried(self) -> Carried:
        spherical, sounds = self._spherical(), self._sounds()
        if self.clip.kind != "video":
            return Carried(sounds, spherical=spherical)
        with open_container(self.clip.path) as source:
            picture = picture_stream(source)
            assert picture
            self._note_left_out(source, picture)
            return Carried(
                sounds,
                self._subtitles(source),
                self._attachments(source),
                self._chapters(source),
                self._tags(source.metadata),
                self._tags(picture.metadata) | self._timecode(source, picture),
                spherical,
            )

    def _spherical(self) -> bool:
        layout = self.clip.layout
        if "spherical" in self.options.drop or (self.clip.picture and self.clip.picture.guessed):
            return False
        if spherical_boxes(layout) and "spherical" not in self.container.holds:
            self._refuse("spherical or stereo metadata", "spherical")
        if layout.stereo == "bottom-top" and self.container is not MATROSKA:
            self._refuse("bottom-top stereo", "spherical")
        return True

    def _sounds(self) -> list[OutputSound]:
        played = played_track(self.clip)
        if played is None:
            return []
        is_stated = self.clip.sound is not None and not self.clip.sound.guessed
        sounds = []
        with open_container(played.path, sound_only=True) as source:
            boxes = read_tracks(played.path) if source.format.name.startswith("mov") else {}
            for stream in source.streams.audio:
                if stream.index in played.joined or not (stream.cctx and stream.cctx.channels):
                    continue
                is_played = stream.index == played.index
                plain = SoundTrack(played.path, stream.index, Channels("speakers", stream.cctx.channels))
                track = played if is_played else plain
                payload = boxes[stream.id].extras.get(b"SA3D") if stream.id in boxes else None
                sa3d = box(b"SA3D", payload) if payload else b""
                if not sa3d and is_played and is_stated and track.channels.form == "ambix":
                    sa3d = sa3d_box(track.channels)
                origin = self._origin(played.path, stream, played.offset_s)
                sounds.append(kept_sound(origin, track, stream.cctx.layout.name, self.container, sa3d))
                if not is_copied(origin, track, self.container):
                    self.note(f"{played.path}: its {origin.codec} sound is encoded again for {self.container.title}.")
                if sa3d and not self.container.has_boxes:
                    self.note(f"{played.path}: {self.container.title} has no tag to say that the sound is ambisonic.")
        return sounds

    def _subtitles(self, source: InputContainer) -> list[OutputSubtitles]:
        kept = []
        for stream in () if "subtitles" in self.options.drop else source.streams.subtitles:
            origin = self._origin(self.clip.path, stream)
            subtitles = OutputSubtitles.of(origin, self.container)
            if subtitles is None:
                holders = {".mkv": MATROSKA, ".ts": MPEG_TS}
                suffix = next((name for name, other in holders.items() if OutputSubtitles.of(origin, other)), None)
                self._refuse(f"{origin.codec} subtitles", "subtitles", suffix)
            kept.append(subtitles)
        return kept

    def _attachments(self, source: InputContainer) -> list[AddStream]:
        if "attachments" in self.options.drop:
            return []
        kept = []
        for stream in source.streams:
            if isinstance(stream, AttachmentStream):
                if "attachments" not in self.container.holds:
                    self._refuse("attachments", "attachments")
                kept.append(_attached(stream.name or "attachment", stream.mimetype, stream.data))
            elif stream.disposition & Disposition.attached_pic:
                if "cover art" not in self.container.holds:
                    self._refuse("cover art", "attachments")
                kept.append(self._cover(self._origin(self.clip.path, stream)))
        return kept

    def _cover(self, origin: SourceStream) -> AddStream:
        if self.container is not MATROSKA:
            return origin.copy_to
        with ExitStack() as stack:
            data = bytes(next(origin.retimed(*origin.open(stack))))
        kind = "jpeg" if origin.codec == "mjpeg" else origin.codec
        return _attached(origin.tags.get("filename", f"cover.{kind}"), f"image/{kind}", data)

    def _chapters(self, source: InputContainer) -> list[Any]:
        chapters = [] if "chapters" in self.options.drop else source.chapters()
        if chapters and "chapters" not in self.container.holds:
            self._refuse("chapters", "chapters")
        millisecond, moved = Fraction(1, 1000), []
        for number, chapter in enumerate(chapters, 1):
            seconds = (ticks * float(chapter["time_base"]) for ticks in (chapter["start"], chapter["end"]))
            start, end = (max(0, round((time - self.zero_s) / millisecond)) for time in seconds)
            tags = self._tags(chapter.get("metadata", {}))
            moved.append({"id": number, "start": start, "end": end, "time_base": millisecond, "metadata": tags})
        return moved

    def _timecode(self, source: InputContainer, picture: Stream) -> dict[str, str]:
        """Editors line an encode up with its master by it."""
        timecode = picture.metadata.get("timecode") or source.metadata.get("timecode")
        return {"timecode": timecode} if timecode and self.container.muxer == "mov" else {}

    def _note_left_out(self, source: InputContainer, picture: Stream) -> None:
        pictures = [each for each in source.streams.video if not each.disposition & Disposition.attached_pic]
        unknown = [each for each in source.streams.audio if not (each.cctx and each.cctx.channels)]
        data = [each for each in source.streams.data if not self._timecode(source, each)]
        if source.format.name.startswith("mov") and source.chapters():
            data = data[:-1]  # which holds their titles
        counts = {"further picture": len(pictures) - 1, "unreadable sound": len(unknown), "data": len(data)}
        if parts := [f"{count} {kind} stream{'s' * (count > 1)}" for kind, count in counts.items() if count > 0]:
            self.note(f"{self.clip.path}: left out {' and '.join(parts)}.")
        if picture.cctx and "dovi_conf" in picture.cctx.coded_side_data:
            self.note(f"{self.clip.path}: left out its Dolby Vision metadata. The base layer is encoded.")

    def _origin(self, path: Path, stream: Stream, offset_s: float = 0.0) -> SourceStream:
        codec = stream.cctx.codec.canonical_name if stream.cctx else "unknown"
        tags = self._tags(stream.metadata)
        if name := stream.metadata.get("name"):  # as FFmpeg reports an MP4 track's title
            tags.setdefault("title", name)
        return SourceStream(path, stream.index, codec, offset_s - self.zero_s, tags, int(stream.disposition))

    def _tags(self, tags: Mapping[str, str]) -> dict[str, str]:
        if self.options.keep_tags:
            return {name: value for name, value in tags.items() if not name.lower().startswith(_STALE_TAGS)}
        return {name.lower(): value for name, value in tags.items() if name.lower() in _CONTENT_TAGS}

    def _refuse(self, what: str, kind: str, suffix: str | None = ".mkv") -> NoReturn:
        ways = f"Write a {suffix} file, or pass" if suffix else "Pass"
        raise InputError(
            f"{self.clip.path} has {what}, which {self.container.title} cannot hold. {ways} --drop {kind}."
        )


def _attached(name: str, mimetype: str | None, data: bytes) -> AddStream:
    def add(output: OutputContainer, stack: ExitStack) -> Packets:
        output.add_attachment(name, mimetype or "application/octet-stream", data)
        return iter(())

    return add
