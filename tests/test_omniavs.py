"""The network, its encoders and its ablations."""

import made
import miniature
import numpy as np
import pytest
import torch

import gazecast
from gazecast.geometry import Direction, Plane, Sphere, peak
from gazecast.models.omniavs import OmniAVSModel
from gazecast.networks.omniavs import imagebind, inputs
from gazecast.networks.omniavs.architecture import Architecture
from gazecast.networks.omniavs.checkpoint import read_checkpoint, write_checkpoint
from gazecast.networks.omniavs.encoders import Encoders
from gazecast.networks.omniavs.network import OmniAVS
from gazecast.training.augmentation import SceneTransform
from gazecast.training.config import RECIPES, read_config
from gazecast.training.losses import paper_losses
from gazecast.training.omniavs import losses

WAVES = made.plane_wave(made.voice(2, rate=16_000), 60, 20).astype("f")
SHARED = Encoders(Architecture(**miniature.NETWORK))


def shaken(architecture, encoders):
    """Layers that start as the identity would hide a broken path."""
    torch.manual_seed(0)
    network = OmniAVS(architecture, *encoders.widths)
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return network


def both_passes(architecture, encoders, surface):
    network, shape = shaken(architecture, encoders), encoders.picture_shape(surface)
    frames = [encoders.encode_picture(made.texture(*shape, seed)) for seed in range(2)] * (architecture.frames // 2)
    given = inputs.picture_inputs(frames, architecture, surface, False) | inputs.sound_inputs(WAVES, encoders)
    batch = torch.utils.data.default_collate([given | {"target": surface.density([0.3, 0.5], surface.map_shape, 0.03)}])
    sum(losses("paper", network, batch).values()).backward()
    assert not [
        name for name, each in network.named_parameters() if each.grad is None or not each.grad.isfinite().all()
    ]
    return inputs.logits_of(network, batch)


@pytest.mark.parametrize("run", read_config(RECIPES["ablations"]), ids=lambda run: run.name)
def test_every_ablation_learns_in_miniature(run):
    encoders = Encoders(architecture := run.network.model_copy(update=miniature.NETWORK))
    encoders._vision, encoders._hearing = SHARED._vision, SHARED._hearing
    assert both_passes(architecture, encoders, Sphere()).shape == (
        1,
        8 * architecture.scales[0],
        16 * architecture.scales[0],
    )


@pytest.mark.parametrize("mode", ["ambisonic", "mono", "mute"])
def test_every_mode_runs_on_flat_video_of_any_shape(mode):
    encoders = Encoders(architecture := Architecture(**miniature.NETWORK, mode=mode))
    assert both_passes(architecture, encoders, Plane(0.6)).shape == (1, 16 * 7, 16 * 4)


@pytest.mark.slow
def test_the_papers_network_at_full_size():
    architecture = read_config(RECIPES["paper"])[0].network.model_copy(update={"pretrained": False})
    assert both_passes(architecture, Encoders(architecture), Sphere()).shape == (1, 256, 512)


def test_the_recipes_hold_the_papers_rows_and_settings():
    runs = {name: read_config(path) for name, path in RECIPES.items()}
    assert len({run.network for run in runs["ablations"]}) == 1 + 13 + 6 + 8
    paper = runs["paper"][0]
    assert (paper.network, paper.training.optimiser, paper.training.learning_rate) == (Architecture(), "sgd", 0.1)
    assert (list(paper.network.temporal_stages), list(paper.network.fusion_stages)) == ([4, 5, 6], [4, 5, 6])
    assert inputs.window(np.arange(100) / 30, paper.network) == list(range(43, 100, 8))


@pytest.mark.parametrize(("modality", "count", "tensors"), [("vision", 631_516_160, 389), ("audio", 85_447_680, 173)])
def test_imagebinds_towers_have_the_checkpoints_names_and_sizes(modality, count, tensors):
    with torch.device("meta"):
        tower = imagebind.Tower.huge(modality)
    shapes = {tower.keys()[key]: tuple(value.shape) for key, value in tower.state_dict().items()}
    assert (sum(each.numel() for each in tower.parameters()), len(shapes)) == (count, tensors)
    known = {
        "modality_preprocessors.vision.rgbt_stem.proj.1.weight": (1280, 3, 2, 14, 14),
        "modality_preprocessors.vision.pos_embedding_helper.pos_embed": (1, 257, 1280),
        "modality_trunks.vision.pre_transformer_layer.0.bias": (1280,),
        "modality_trunks.vision.blocks.31.attn.in_proj_weight": (3840, 1280),
        "modality_preprocessors.audio.rgbt_stem.proj.weight": (768, 1, 16, 16),
        "modality_preprocessors.audio.rgbt_stem.norm_layer.weight": (768,),
        "modality_preprocessors.audio.cls_token": (1, 1, 768),
        "modality_trunks.audio.blocks.11.attn.bias_k": (1, 1, 768),
        "modality_trunks.audio.blocks.0.mlp.fc2.weight": (768, 3072),
    }
    assert {key: shape for key, shape in known.items() if modality in key}.items() <= shapes.items()


def test_a_tower_loads_by_key_and_runs_no_code(tmp_path, monkeypatch):
    first, second = (imagebind.Tower("audio", 16, 2, 2) for _ in range(2))
    stored = {first.keys()[key]: value for key, value in first.state_dict().items()}
    torch.save(stored | {"modality_trunks.text.x": torch.ones(1)}, path := tmp_path / "a.pth")
    with pytest.raises(gazecast.UsageError, match=imagebind.VARIABLE):
        second.load()
    monkeypatch.setenv(imagebind.VARIABLE, str(path))
    second.load()
    outputs = [list(tower.outputs(imagebind.spectrograms(torch.tensor(WAVES))))[-1] for tower in (first, second)]
    assert outputs[0].shape == (4, 12 * 19, 16) and torch.equal(*outputs)
    torch.save({"x": made.Trap(tmp_path / "sprung")}, path)
    with pytest.raises(gazecast.InputError):
        second.load()
    assert not (tmp_path / "sprung").exists()


def test_the_filter_bank_gives_kaldis_values():
    tone = 0.5 * torch.sin(2 * torch.pi * 1000 * torch.arange(32_000, dtype=torch.float64) / 16_000).float()[None]
    energies = imagebind.filter_bank(tone)
    assert energies.shape == (1, 128, 198)
    expected = [-15.942, -2.088, 1.257, 4.418, 5.627, 5.602, 4.295, 0.999, -2.624]
    assert energies[0, [3, *range(40, 48)], 0].tolist() == pytest.approx(expected, abs=2e-3)
    assert imagebind.spectrograms(0 * tone)[0, 0, 9, [0, -1]].tolist() == pytest.approx([-1.278, 0.467], abs=1e-3)


def test_only_the_signed_input_tells_left_from_right():
    encoders = Encoders(Architecture(**miniature.NETWORK, direction=True))
    left, right = (
        inputs.sound_inputs(waves, encoders) for waves in (WAVES, SceneTransform(mirrored=True).sound(WAVES))
    )
    assert torch.allclose(left["sound"], right["sound"], atol=1e-4)
    assert made.degrees_between(peak(right["direction"][0].numpy()), -60, 20) < 4


@pytest.mark.parametrize("view", range(5))
def test_a_turn_moves_picture_sound_and_gaze_together(view):
    turn = SceneTransform.numbered(view, Sphere())
    seen = Direction.of(peak(turn.picture(Sphere().density(Direction(60, 20).point, (180, 360), 0.02))))
    assert turn.sound(WAVES) == pytest.approx(made.plane_wave(WAVES[0], *seen), abs=0.01)


def test_the_papers_loss_has_its_weights():
    found = paper_losses(torch.logit(torch.tensor([[[0.5, 0.25]]])), torch.tensor([[[8.0, 0.0]]]))
    expected = {"l1": 0.375, "cc": -0.2, "kl": 0.2 * np.log(1.5), "bce": -np.log(0.5 * 0.75) / 2}
    assert {name: value.item() for name, value in found.items()} == pytest.approx(expected, abs=1e-5)


def test_remembered_frames_give_the_maps_of_fresh_windows_from_an_eighth_of_the_work(tmp_path, monkeypatch):
    architecture, calls = Architecture(**miniature.NETWORK, step=2), []
    write_checkpoint(shaken(architecture, SHARED), checkpoint := tmp_path / "a.safetensors")
    frames = [np.roll(made.panorama(), 9 * number, axis=1) // 4 for number in range(18)]
    path, see = (
        made.write(tmp_path / "a.mp4", frames, fps=30, sound=made.plane_wave(made.voice(0.6), 0)),
        Encoders.encode_picture,
    )
    monkeypatch.setattr(Encoders, "encode_picture", lambda *arguments: calls.append(0) or see(*arguments))
    kept, count = list(gazecast.predict(path, checkpoint)), len(calls)
    assert (
        np.abs(np.subtract(kept, list(gazecast.predict(path, OmniAVSModel(checkpoint, remember=False))))).max() < 1e-4
    )
    assert (count, len(calls) - count) == (18, 8 * 18) and np.ptp(kept) > 0.01


def test_a_checkpoint_cannot_name_an_address_or_hold_anything_else(tmp_path):
    network = OmniAVS(Architecture(**miniature.NETWORK), *SHARED.widths)
    network.architecture = network.architecture.model_copy(update={"vision": "local-dir:somewhere"})
    write_checkpoint(network, tmp_path / "a.safetensors")
    torch.save(made.Trap(tmp_path / "sprung"), tmp_path / "b.safetensors")
    for name in ("a", "b", "missing"):
        with pytest.raises(gazecast.InputError):
            read_checkpoint(tmp_path / f"{name}.safetensors")
    assert not (tmp_path / "sprung").exists()


def test_the_shipped_checkpoint_is_the_small_recipes():
    assert read_checkpoint(OmniAVSModel().checkpoint).architecture == read_config(RECIPES["small"])[1].network


@pytest.mark.slow
def test_the_shipped_network_looks_at_the_heard_person(tmp_path):
    room = made.panorama(480, seats=(70, -70)) // 2 + 64
    density = gazecast.predict(
        made.write(tmp_path / "a.mp4", [room] * 30, sound=made.plane_wave(made.voice(1.2), -70)), "omniavs"
    )[-1]
    assert made.mass_near(density, -70) > 2 * made.mass_near(density, 70)
