"""From the options that users give to the settings of an encode."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast, get_args

from gazecast.delivery.bitrates import bits_per_second
from gazecast.encode_options import Codec, Droppable, EncodeOptions, Preset
from gazecast.errors import UsageError, one_of
from gazecast.lists import listed
from gazecast.media.encoding.carrying import CarryOptions
from gazecast.media.encoding.settings import PIXEL_FORMATS, Encoding
from gazecast.media.encoding.svt_av1 import find_program
from gazecast.options import OPTIONS, ReadOptions, options_of

_DEFAULTS = {name: info.default for name, (_, info) in options_of(EncodeOptions).items() if name not in OPTIONS}
_HIGHEST_CRF = {"h264": 51, "hevc": 51, "av1": 63}
_AV1_PRESETS = [str(number) for number in range(14)]
_BUFFER_S = 2  # the usual buffer of a stream on demand
_KEYFRAME_INTERVALS_S = (0.001, 3600)
# Constant quantisers and lossless coding switch adaptive quantisation off, and with it the regions.
_IGNORING_REGIONS = re.compile(r"qp=.*|(lossless|no-aq)=(1|true)|aq[-_]mode=0")


def split_options(options: Mapping[str, Any]) -> tuple[Encoding, CarryOptions, ReadOptions]:
    """`EncodeOptions` as the encoder's settings, what to carry over and how to read the input.

    Raises UsageError for a value that makes no sense, and OutputError if the encoder's program is missing.
    """
    own = {name: options.get(name, default) for name, default in _DEFAULTS.items()}
    reading = cast(ReadOptions, {name: value for name, value in options.items() if name not in own})
    codec = one_of(own["codec"], get_args(Codec), "codec")
    presets = [*get_args(Preset), *(_AV1_PRESETS if codec == "av1" else ())]
    pixel_formats = [name for name in PIXEL_FORMATS if codec != "av1" or "420" in name]
    bitrate, max_rate, buffer_bits = (
        None if own[name] is None else bits_per_second(own[name]) for name in ("bitrate", "maxrate", "bufsize")
    )
    encoding = Encoding(
        codec,
        one_of(own["preset"], presets, "preset"),
        own["crf"],
        bitrate,
        max_rate,
        buffer_bits,
        bool(own["two_pass"]),
        own["keyframe_interval_s"],
        None if own["pixel_format"] is None else one_of(own["pixel_format"], pixel_formats, "pixel format"),
        _encoder_options(own["encoder_options"]),
    )
    dropped = [one_of(each, get_args(Droppable), "thing to drop") for each in listed(own["drop"])]
    return encoding, CarryOptions(bool(own["keep_tags"]), dropped), reading


def checked(encoding: Encoding, *, has_offsets: bool = False) -> Encoding:
    """The settings with their default buffer, once they are known to go together and the encoder is at hand."""
    _check_quality(encoding)
    _check_cap(encoding)
    shortest, longest = _KEYFRAME_INTERVALS_S
    if encoding.keyframe_interval_s is not None and not shortest <= encoding.keyframe_interval_s <= longest:
        raise UsageError(f"The key-frame interval runs up to {longest} s, and is not {encoding.keyframe_interval_s}.")
    for name, value in encoding.encoder_options.items() if has_offsets and encoding.codec != "av1" else ():
        if _IGNORING_REGIONS.fullmatch(f"{name}={value}"):
            raise UsageError(
                f"With {name}={value} the encoder would ignore the gaze. Leave it out, or pass --strength 0."
            )
    if encoding.codec == "av1":
        find_program()
    if encoding.max_rate and not encoding.buffer_bits:
        return replace(encoding, buffer_bits=_BUFFER_S * encoding.max_rate)
    return encoding


def _check_quality(encoding: Encoding) -> None:
    highest = _HIGHEST_CRF[encoding.codec]
    if encoding.crf is not None and encoding.bitrate is not None:
        raise UsageError("Give a bitrate or a CRF, not both. To limit a CRF's rate, add --maxrate.")
    if encoding.crf is not None and not 1 <= encoding.crf <= highest:
        raise UsageError(f"The CRF runs from 1 to {highest}. At 0 the encoder is lossless, and ignores regions.")
    if encoding.two_pass and encoding.bitrate is None:
        raise UsageError("Two passes share out a bitrate, so they need --bitrate.")


def _check_cap(encoding: Encoding) -> None:
    if encoding.buffer_bits and not encoding.max_rate:
        raise UsageError("A buffer needs the rate at which it fills. Add --maxrate.")
    if encoding.max_rate and encoding.bitrate and encoding.max_rate < encoding.bitrate:
        raise UsageError("The cap, --maxrate, cannot lie below the average, --bitrate.")
    if encoding.codec == "av1" and encoding.max_rate and (encoding.bitrate or encoding.buffer_bits):
        raise UsageError("SVT-AV1 caps only a CRF, and chooses its own buffer. Leave out --bitrate and --bufsize.")


def _encoder_options(given: Mapping[str, object] | str | None) -> dict[str, str]:
    """A name alone switches something on, as in x264's own notation."""
    if isinstance(given, str):
        parts = (part.strip().partition("=") for part in given.split(":") if part.strip())
        given = {name: value or 1 for name, _, value in parts}
    options = {}
    for name, value in (given or {}).items():
        if not re.fullmatch(r"[a-zA-Z0-9][\w.-]*", bare := name.strip().removeprefix("--")):
            raise UsageError(f"{name!r} is not the name of an encoder's option. Write them as in bframes=5:tune=film.")
        options[bare] = str(int(value) if isinstance(value, bool) else value).strip()
    return options
