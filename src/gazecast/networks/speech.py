"""A very small network that tells speech from other sound."""

from torch import Tensor, nn


class SpeechNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs, kernel, stride in [(1, 16, 5, (2, 2)), (16, 16, 3, (1, 2)), (16, 32, 3, (2, 2))]:
            layers += [nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.patterns = nn.Sequential(*layers)
        self.verdict = nn.Sequential(nn.Dropout(0.2), nn.Linear(32 * 8 * 3, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, levels: Tensor) -> Tensor:
        """(batch, 48 windows, 64 bands) to the log odds of speech in the later windows."""
        thirds = nn.functional.avg_pool2d(self.patterns(levels[:, None]), (4, 1))
        return self.verdict(thirds.flatten(1))[:, 0]
