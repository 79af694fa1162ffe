"""Renditions as fragmented MP4 segments, with a DASH manifest or HLS playlists that list them."""

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from urllib.parse import quote

from av.stream import Disposition

from gazecast.media.containers.mp4_boxes import append_to_entry, read_tracks
from gazecast.media.encoding.carrying import Carried
from gazecast.media.encoding.coded import CodedVideo, clock, frame_rate
from gazecast.media.encoding.copying import SourceStream
from gazecast.media.encoding.muxing import interleave, open_output
from gazecast.media.spherical.metadata import spherical_boxes

_MPD = "urn:mpeg:dash:schema:mpd:2011"
_SRD = "urn:mpeg:dash:srd:2014"
_ROLE = "urn:mpeg:dash:role:2011"
_SEGMENT_SLACK_S = 0.001  # the muxer cuts at the first key frame after the length that it is given


@dataclass(frozen=True)
class AdaptationSet:
    """Renditions of one picture, between which a player may switch at any segment."""

    videos: Sequence[CodedVideo]
    region: tuple[int, ...] | None = None  # of a tile: x, y, width and height, then the whole's width and height


def write_segments(folder: Path, sets: Sequence[AdaptationSet], carried: Carried, segment_s: float) -> "Package":
    """Make the folder, and fill it with the segments of every rendition and sound track, and with WebVTT subtitles."""
    videos = [video for each in sets for video in each.videos]
    fps = videos[0].fps
    segment_s = max(1, round(segment_s * fps)) / float(frame_rate(fps))
    folder.mkdir()
    manifest = folder / "manifest.mpd"
    sizes = [len(each.videos) for each in sets] + [1] * len(carried.sounds)
    numbers = iter(range(sum(sizes)))
    groups = (",".join(str(next(numbers)) for _ in range(size)) for size in sizes)
    options = {
        "adaptation_sets": " ".join(f"id={number},streams={group}" for number, group in enumerate(groups)),
        "seg_duration": f"{segment_s - max(_SEGMENT_SLACK_S, 0.5 / fps):.6f}",
        "dash_segment_type": "mp4",
        "hls_playlist": "1",
        "init_seg_name": "$RepresentationID$-init.mp4",
        "media_seg_name": "$RepresentationID$-$Number%05d$.m4s",
    }
    with ExitStack() as stack:
        output = stack.enter_context(open_output(manifest, "dash", options))
        output.metadata.update(carried.tags)
        packets = [video.copy_to(output, stack) for video in videos]
        for stream, video in zip(output.streams.video, videos, strict=True):
            stream.cctx.bit_rate = ceil(video.segment_bitrates(segment_s).max())
        interleave(output, *packets, *(sound.add(output, stack) for sound in carried.sounds))
    for number, video in enumerate(videos):
        append_to_entry(folder / f"{number}-init.mp4", b"vide", spherical_boxes(video.layout) * carried.spherical)
    for number, sound in enumerate(carried.sounds, len(videos)):
        append_to_entry(folder / f"{number}-init.mp4", b"soun", sound.sa3d)
    for number, subtitles in enumerate(carried.subtitles):
        with ExitStack() as stack:
            output = stack.enter_context(open_output(folder / f"subtitles{number}.vtt", "webvtt"))
            packets = [subtitles.add(output, stack)]
            output.start_encoding()
            interleave(output, *packets)
    root = _read_manifests(manifest, videos)
    duration_s = float(videos[0].edges[-1] * clock(fps))
    return Package(folder, root, sets, carried, duration_s)


@dataclass(frozen=True)
class Package:
    """A folder of segments. Its manifest lies beside it, and finds it under the name that is passed in."""

    folder: Path
    mpd: ET.Element  # as FFmpeg wrote it
    sets: Sequence[AdaptationSet]
    carried: Carried
    duration_s: float

    def dash(self, folder_name: str) -> bytes:
        """The DASH manifest. The folder's HLS playlists are removed."""
        for playlist in self.folder.glob("*.m3u8"):
            playlist.unlink()
        period = self.mpd.find(_tag("Period"))
        assert period is not None
        self.mpd.set("mediaPresentationDuration", f"PT{self.duration_s:.3f}S")  # FFmpeg cuts it to tenths
        elements = period.findall(_tag("AdaptationSet"))
        for element, each in zip(elements, self.sets, strict=False):
            if each.region:
                value = ",".join(map(str, (0, *each.region)))
                element.insert(0, ET.Element(_tag("SupplementalProperty"), schemeIdUri=_SRD, value=value))
        for element, sound in zip(elements[len(self.sets) :], self.carried.sounds, strict=True):
            if _has(sound.origin, Disposition.default):
                element.insert(0, ET.Element(_tag("Role"), schemeIdUri=_ROLE, value="main"))
        for number, subtitles in enumerate(self.carried.subtitles):
            period.append(_text_set(len(elements) + number, f"subtitles{number}", subtitles.origin))
        base = ET.Element(_tag("BaseURL"))
        base.text = quote(folder_name) + "/"
        period.insert(0, base)
        ET.register_namespace("", _MPD)
        ET.indent(self.mpd)
        return ET.tostring(self.mpd, encoding="utf-8", xml_declaration=True) + b"\n"

    def hls(self, folder_name: str) -> bytes:
        """The HLS multivariant playlist. The subtitles get playlists of their own in the folder."""
        base, [ladder] = quote(folder_name), self.sets
        representations = list(self.mpd.iter(_tag("Representation")))
        pictures, sounds = representations[: len(ladder.videos)], representations[len(ladder.videos) :]
        lines = ["#EXTM3U", "#EXT-X-VERSION:7", "#EXT-X-INDEPENDENT-SEGMENTS"]
        origins = [sound.origin for sound in self.carried.sounds]
        main = next((n for n, origin in enumerate(origins) if _has(origin, Disposition.default)), 0)
        for number, (sound, origin) in enumerate(zip(sounds, origins, strict=True)):
            uri = f"{base}/media_{sound.get('id')}.m3u8"
            lines.append(_media("AUDIO", number, origin, uri, is_default=number == main))
        for number, subtitles in enumerate(self.carried.subtitles):
            self._write_text_playlist(name := f"subtitles{number}")
            lines.append(_media("SUBTITLES", number, subtitles.origin, f"{base}/{name}.m3u8", is_default=False))
        sound_rate = max((self._peak_bitrate(sound) for sound in sounds), default=0)
        groups = ',AUDIO="audio"' * bool(sounds) + ',SUBTITLES="subtitles"' * bool(self.carried.subtitles)
        for picture, video in zip(pictures, ladder.videos, strict=True):
            codecs = ",".join(dict.fromkeys(each.attrib["codecs"] for each in (picture, *sounds)))
            lines.append(
                f'#EXT-X-STREAM-INF:BANDWIDTH={self._peak_bitrate(picture) + sound_rate},CODECS="{codecs}",'
                f"RESOLUTION={picture.get('width')}x{picture.get('height')},FRAME-RATE={video.fps:.3f}"
                f"{f',VIDEO-RANGE={video.dynamic_range}' * (video.dynamic_range != 'SDR')}{groups}"
            )
            lines.append(f"{base}/media_{picture.get('id')}.m3u8")
        return "".join(f"{line}\n" for line in lines).encode()

    def _peak_bitrate(self, representation: ET.Element) -> int:
        """Of its segments as they are fetched. A short one counts as half as long as the longest (RFC 8216)."""
        lines = (self.folder / f"media_{representation.get('id')}.m3u8").read_text().splitlines()
        lengths = [float(line.removeprefix("#EXTINF:").split(",")[0]) for line in lines if line.startswith("#EXTINF:")]
        sizes = [(self.folder / line).stat().st_size for line in lines if line.endswith(".m4s")]
        return ceil(max(8 * size / max(length, max(lengths) / 2) for size, length in zip(sizes, lengths, strict=True)))

    def _write_text_playlist(self, name: str) -> None:
        lines = ["#EXTM3U", "#EXT-X-VERSION:7", f"#EXT-X-TARGETDURATION:{ceil(self.duration_s)}"]
        lines += ["#EXT-X-PLAYLIST-TYPE:VOD", f"#EXTINF:{self.duration_s:.3f},", f"{name}.vtt", "#EXT-X-ENDLIST"]
        (self.folder / f"{name}.m3u8").write_text("".join(f"{line}\n" for line in lines))


def _read_manifests(manifest: Path, videos: Sequence[CodedVideo]) -> ET.Element:
    """FFmpeg's MPD, mended. Of its manifests, only the playlists of segments stay in the folder."""
    folder = manifest.parent
    root = ET.parse(manifest).getroot()
    del root.attrib["maxSegmentDuration"]  # which FFmpeg takes from its option, not from the segments
    for number, (video, element) in enumerate(zip(videos, root.iter(_tag("Representation")), strict=False)):
        if video.codec == "hevc":  # FFmpeg leaves its name empty
            [track] = read_tracks(folder / f"{number}-init.mp4").values()
            element.set("codecs", _hevc_name(track.extras[b"hvcC"]))
    for playlist in folder.glob("*.m3u8"):  # without the hour at which they were made
        lines = playlist.read_text().splitlines(keepends=True)
        playlist.write_text("".join(line for line in lines if not line.startswith("#EXT-X-PROGRAM-DATE-TIME")))
    for unused in (manifest, folder / "master.m3u8"):
        unused.unlink()
    return root


def _tag(name: str) -> str:
    return f"{{{_MPD}}}{name}"


def _hevc_name(configuration: bytes) -> str:
    """As players are told of the codec (ISO 14496-15, annex E), from the payload of an hvcC box."""
    profile, tier = configuration[1] & 0x1F, "LH"[configuration[1] >> 5 & 1]
    compatibility = int(f"{int.from_bytes(configuration[2:6]):032b}"[::-1], 2)
    constraints = [f"{byte:02X}" for byte in configuration[6:12].rstrip(b"\0")]
    return ".".join(["hvc1", str(profile), f"{compatibility:X}", f"{tier}{configuration[12]}", *constraints])


def _has(origin: SourceStream | None, role: Disposition) -> bool:
    return origin is not None and bool(origin.disposition & role)


def _text_set(number: int, name: str, origin: SourceStream) -> ET.Element:
    attributes = {"id": str(number), "contentType": "text", "mimeType": "text/vtt"}
    element = ET.Element(_tag("AdaptationSet"), attributes, lang=origin.tags.get("language", "und"))
    role = "forced-subtitle" if _has(origin, Disposition.forced) else "subtitle"
    ET.SubElement(element, _tag("Role"), schemeIdUri=_ROLE, value=role)
    representation = ET.SubElement(element, _tag("Representation"), id=name, bandwidth="256")
    ET.SubElement(representation, _tag("BaseURL")).text = f"{name}.vtt"
    return element


def _media(kind: str, number: int, origin: SourceStream | None, uri: str, *, is_default: bool) -> str:
    """An EXT-X-MEDIA line. Names must differ within a group, and can hold neither quotes nor line ends."""
    tags = {name: " ".join(text.replace('"', "'").split()) for name, text in (origin.tags if origin else {}).items()}
    language = tags.get("language", "und")
    name = f"{number + 1}: {tags.get('title', language)}"
    forced = ",FORCED=YES" * (kind == "SUBTITLES" and _has(origin, Disposition.forced))
    return (
        f'#EXT-X-MEDIA:TYPE={kind},GROUP-ID="{kind.lower()}",NAME="{name}",LANGUAGE="{language}",'
        f'DEFAULT={"YES" if is_default else "NO"},AUTOSELECT=YES{forced},URI="{uri}"'
    )
