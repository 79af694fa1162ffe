"""Each data set's own centre bias, learned beside a network so that the network need not learn it."""

import torch
from torch import Tensor, nn

from recipes.appearance.pictures import GAZE_SETS

UNLABELLED = len(GAZE_SETS)  # the index of the bias in the teacher's maps of all other pictures
_SPOT = 0.1  # the deviation of a narrow peak at the centre, where each trial starts, in shares of the picture


def bias_index(kind: str) -> int:
    return GAZE_SETS.index(kind) if kind in GAZE_SETS else UNLABELLED


class CentreBias(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor([[-1.0, -1.0, 0.0, 0.0]] * len(GAZE_SETS) + [[0.0] * 4]))

    def forward(self, x: Tensor, y: Tensor, index: Tensor) -> Tensor:
        """Log density at places measured from the picture's centre in shares of its sides, for sets by `index`."""
        spot = torch.exp(-(x**2 + y**2) / (2 * _SPOT**2))
        terms = torch.stack([6 * x**2, 6 * y**2, 2 * y, spot], dim=-1)
        return (
            terms * (nn.functional.one_hot(index, len(self.weights)).float()[..., None] * self.weights).sum(-2)
        ).sum(-1)

    def over(self, rows: int, columns: int, index: Tensor) -> Tensor:
        """Log densities over whole pictures, as (len(index), rows, columns)."""
        y, x = torch.meshgrid(*((torch.arange(side) + 0.5) / side - 0.5 for side in (rows, columns)), indexing="ij")
        return self(x, y, index[:, None, None])
