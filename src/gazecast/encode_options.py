"""How a video is encoded: the one list of options that `encode` and `reframe` take, in the library and as commands.

This module imports no numerical library, so that the command line can build its options from it.
"""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal

from gazecast.options import OptionInfo, ReadOptions

Codec = Literal["h264", "hevc", "av1"]
Preset = Literal["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"]
Droppable = Literal["subtitles", "chapters", "attachments", "spherical"]
ContainerName = Literal["mp4", "mov", "mkv", "ts"]
RoiFormat = Literal["npz", "npy", "svt-av1", "kvazaar", "nvenc"]
Bitrate = str | float  # bits a second, or text such as "600k" or "2.5M"


class EncodeOptions(ReadOptions, total=False):
    """The keyword arguments that control the encoder, besides those of `ReadOptions`. Each is also an option.

    Attributes
    ----------
    codec
        ``"h264"`` (x264), ``"hevc"`` (x265) or ``"av1"``, which needs the program ``SvtAv1EncApp``.
    preset
        One of x264's names, from ``"ultrafast"`` to ``"veryslow"``. AV1 also takes SVT-AV1's numbers, 0 to 13.
    crf
        Constant quality, from 1 to 51 (63 for AV1); lower is better. With no `bitrate` either, the encoder's own.
    bitrate
        The picture's average, in bits a second or as in ``"600k"``.
    maxrate
        A cap: the rate at which the decoder's buffer fills. It goes with either `crf` or `bitrate`.
    bufsize
        That buffer's size in bits. By default it holds two seconds at `maxrate`.
    two_pass
        Whether to encode twice, which meets a `bitrate` more closely and shares it better.
    keyframe_interval_s
        The seconds from one key frame to the next, with none between. By default the encoder chooses.
    pixel_format
        Such as ``"yuv420p"``, which every player takes. By default the source's chroma and bit depth stay.
    encoder_options
        Further settings under the encoder's own names, as a mapping or as in ``"bframes=5:tune=film"``.
    keep_tags
        Whether to copy the tags that may tell of a place, a time, a person or a device.
    drop
        What to leave out of ``"subtitles"``, ``"chapters"``, ``"attachments"`` and ``"spherical"`` metadata.

    Examples
    --------
    >>> options: gazecast.EncodeOptions = {"crf": 23, "maxrate": "2M", "keyframe_interval_s": 2}
    >>> gazecast.encode("talk.mp4", "talk.ts", **options)
    """

    codec: Annotated[Codec, OptionInfo("h264", "codec", "av1 needs the program SvtAv1EncApp.")]
    preset: Annotated[
        Preset | str | int, OptionInfo("medium", "preset", "From ultrafast to veryslow; for av1 also 0 to 13.")
    ]
    crf: Annotated[float | None, OptionInfo(None, "CRF", "Constant quality, from 1 to 51 [default: the encoder's].")]
    bitrate: Annotated[
        Bitrate | None, OptionInfo(None, "bitrate", "The picture's average instead, as in 600k or 2.5M.")
    ]
    maxrate: Annotated[Bitrate | None, OptionInfo(None, "cap", "The rate at which the decoder's buffer fills.")]
    bufsize: Annotated[Bitrate | None, OptionInfo(None, "buffer", "That buffer's bits [default: twice --maxrate].")]
    two_pass: Annotated[bool, OptionInfo(False, "two passes", "Encode twice, to meet a bitrate more closely.")]
    keyframe_interval_s: Annotated[
        float | None, OptionInfo(None, "key-frame interval", "Seconds between key frames [default: the encoder's].")
    ]
    pixel_format: Annotated[
        str | None, OptionInfo(None, "pixel format", "Such as yuv420p or yuv420p10le [default: the source's].")
    ]
    encoder_options: Annotated[
        Mapping[str, object] | str | None,
        OptionInfo(None, "encoder options", "The encoder's own settings, as in bframes=5:tune=film."),
    ]
    keep_tags: Annotated[bool, OptionInfo(False, "tags", "Also copy tags of place, time, author and device.")]
    drop: Annotated[
        Collection[Droppable] | str | None,
        OptionInfo(None, "thing to drop", "Leave out any of subtitles,chapters,attachments,spherical."),
    ]
