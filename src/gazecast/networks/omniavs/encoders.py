"""The frozen encoders behind one interface: a picture or a sound in, a tensor for each stage out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazecast.errors import InputError, UsageError
from gazecast.geometry import Array, Image, Shape, Surface
from gazecast.media import RATE_HZ
from gazecast.networks.omniavs import imagebind
from gazecast.networks.omniavs.architecture import SOUND_S, Architecture, evenly

_CLIP_COLOURS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_WHISPERS = {"whisper-tiny": (384, 4), "whisper-base": (512, 6), "whisper-small": (768, 12)}  # width and depth


class Encoder(NamedTuple):
    module: nn.Module
    outputs: Callable[[Tensor], Sequence[Tensor]]  # every block's (batch, tokens, width)
    patch: int = 0
    colours: tuple[Sequence[float], ...] = _CLIP_COLOURS  # mean and deviation


class Encoders:
    """Each is built when it is first needed, so that silent clips never load the audio encoder."""

    def __init__(self, architecture: Architecture, device: str | torch.device = "cpu") -> None:
        self.architecture, self.device = architecture, torch.device(device)

    @property
    def widths(self) -> tuple[int, int]:
        """Of visual and of audio features."""
        vision, hearing = self.architecture.vision, self.architecture.hearing
        with torch.device("meta"):
            seen = 1280 if vision == "imagebind" else _timm_model(vision, pretrained=False).embed_dim
        return seen, 768 if hearing == "imagebind" else _WHISPERS[hearing][0]

    def picture_shape(self, surface: Surface) -> Shape:
        return tuple(self._vision.patch * side for side in surface.shape_of(self.architecture.tokens))

    @torch.no_grad()
    def encode_picture(self, image: Image) -> list[Tensor]:
        """(width, rows, columns) for each stage. Coarse stages are pooled already, which keeps a cache small."""
        encoder, scales = self._vision, self.architecture.scales
        mean, deviation = torch.tensor(encoder.colours, device=self.device)[..., None, None]
        blocks = encoder.outputs(
            (torch.tensor(image, device=self.device).permute(2, 0, 1)[None] / 255 - mean) / deviation
        )
        taps = self.architecture.taps or evenly(len(scales), len(blocks))
        if not all(-len(blocks) <= tap < len(blocks) for tap in taps):
            raise UsageError(f"{self.architecture.vision} has {len(blocks)} blocks, so the taps cannot be {taps}.")
        grids = (_normed(blocks[tap])[0].T.unflatten(1, (len(image) // encoder.patch, -1)) for tap in taps)
        return [
            functional.max_pool2d(each, max(1, round(1 / scale)), ceil_mode=True).contiguous()
            for each, scale in zip(grids, scales, strict=True)
        ]

    @torch.no_grad()
    def encode_sound(self, waves: Array) -> Tensor:
        """(levels, channels, tokens, width), from SOUND_S seconds of each channel."""
        blocks, levels = self._hearing.outputs(torch.tensor(waves)), self.architecture.fusion_levels
        taps = evenly(levels, len(blocks)) if self.architecture.audio_levels == "multi" else (-1,) * levels
        return torch.stack([_normed(blocks[tap]) for tap in taps])

    @cached_property
    def _vision(self) -> Encoder:
        with self._building(name := self.architecture.vision):
            if name == "imagebind":
                tower = self._tower("vision")
                return Encoder(tower, lambda images: list(tower.outputs(images)), 14)
            model = _timm_model(name, self.architecture.pretrained).to(self.device).eval()

        def outputs(images: Tensor) -> Sequence[Tensor]:
            return model.forward_intermediates(images, output_fmt="NLC", intermediates_only=True)

        colours = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]
        return Encoder(model, outputs, model.patch_embed.patch_size[0], colours)

    @cached_property
    def _hearing(self) -> Encoder:
        with self._building(name := self.architecture.hearing):
            if name != "imagebind":
                return _whisper(name, self.architecture.pretrained, self.device)
            tower = self._tower("audio")
            return Encoder(tower, lambda waves: list(tower.outputs(imagebind.spectrograms(waves).to(self.device))))

    def _tower(self, modality: str) -> imagebind.Tower:
        tower = imagebind.Tower.huge(modality)
        if self.architecture.pretrained:
            tower.load()
        return tower.to(self.device).eval()

    @contextmanager
    def _building(self, name: str) -> Iterator[None]:
        """Random weights are the same every time, and drawing them leaves the caller's generator as it was."""
        try:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)
                yield
        except OSError as error:
            raise InputError(
                f"The encoder {name} is fetched once from Hugging Face, which cannot be reached."
            ) from error


def _normed(tokens: Tensor) -> Tensor:
    """A block's output has no norm of its own, and its scale grows with depth."""
    return functional.layer_norm(tokens.float(), tokens.shape[-1:])


def _timm_model(name: str, pretrained: bool) -> Any:
    """Only timm's own names: a checkpoint must not be able to point at an address or a folder."""
    try:
        if ":" in name or not timm.is_model(name):
            raise TypeError
        return timm.create_model(name, pretrained=pretrained, dynamic_img_size=True, num_classes=0)
    except (TypeError, RuntimeError) as error:
        raise UsageError(f"The vision encoder must be imagebind or the name of a ViT in timm, not {name!r}.") from error


def _whisper(name: str, pretrained: bool, device: torch.device) -> Encoder:
    import transformers

    transformers.logging.disable_progress_bar()
    width, depth = _WHISPERS[name]
    sizes: dict[str, Any] = {"d_model": width, "encoder_layers": depth, "encoder_attention_heads": width // 64}
    whole = (
        transformers.WhisperModel.from_pretrained(f"openai/{name}", use_safetensors=True)
        if pretrained
        else transformers.WhisperModel(transformers.WhisperConfig(**sizes, decoder_layers=0))
    )
    # Whisper pads to 30 s. The first positions serve as well, at a fifteenth of the cost.
    model: Any = whole.encoder
    model.config.max_source_positions = 50 * SOUND_S
    model.embed_positions = nn.Embedding.from_pretrained(model.embed_positions.weight[: 50 * SOUND_S])
    model.to(device).eval()
    extractor = transformers.WhisperFeatureExtractor(chunk_length=SOUND_S)

    def outputs(waves: Tensor) -> Sequence[Tensor]:
        with torch.autocast("cpu", enabled=False):
            mels = extractor(list(waves.numpy()), sampling_rate=RATE_HZ, return_tensors="pt").input_features
        return model(mels.to(device), output_hidden_states=True).hidden_states[1:]

    return Encoder(model, outputs)
