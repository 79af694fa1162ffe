"""Small OmniAVS configurations, with random encoders that need no download."""

import json

NETWORK = {"vision": "test_vit", "hearing": "whisper-tiny", "pretrained": False, "tokens": 32, "width": 16}
TRAINING = {"epochs": 2, "steps": 3, "batch_size": 2, "accelerator": "cpu"}


def config(path, data, network=None, training=None, rest=""):
    def table(values):
        return "{" + ", ".join(f"{key} = {json.dumps(value)}" for key, value in values.items()) + "}"

    shape = NETWORK | {
        "scales": [2, 1, 0.5],
        "frames": 2,
        "step": 6,
        "stride": 6,
        "temporal_levels": 1,
        "fusion_levels": 1,
    }
    lines = f"network = {table(shape | (network or {}))}", f"training = {table(TRAINING | (training or {}))}"
    path.write_text("\n".join([*lines, f"data = [{table({'path': str(data), 'split': 'all'})}]", rest]))
    return path
