"""Losses on maps of gaze."""

import torch
from torch import Tensor
from torch.nn import functional

_EPSILON = 1e-12


def gaze_loss(log_density: Tensor, target: Tensor, known: Tensor) -> Tensor:
    """KL divergence from the target over the known pixels; all are (batch, rows, columns).

    A crop counts by the gaze that it holds, as it would in the likelihood of the fixations.
    """
    log_share = functional.log_softmax((log_density + (known + 1e-9).log()).flatten(1), dim=1)
    mass = (target * known).flatten(1) + 1e-9
    share = mass / mass.sum(dim=1, keepdim=True)
    return ((share * (share.log() - log_share)).sum(dim=1) * mass.mean(dim=1).clamp(max=2).sqrt()).mean()


def paper_losses(logits: Tensor, target: Tensor) -> dict[str, Tensor]:
    """Equations 9 to 13 of OmniAVS, each a mean over the batch.

    L1 and BCE are means over the pixels of maps with a peak of 1. KL is a sum over maps that each sum to 1.
    """
    logits, target = logits.flatten(1), target.flatten(1) / target.flatten(1).amax(dim=1, keepdim=True)
    predicted = logits.sigmoid()
    p, t = (values / (values.sum(dim=1, keepdim=True) + _EPSILON) for values in (predicted, target))
    centred = [values - values.mean(dim=1, keepdim=True) for values in (predicted, target)]
    return {
        "l1": (predicted - target).abs().mean(),
        "cc": -0.2 * functional.cosine_similarity(centred[0], centred[1]).mean(),
        "kl": 0.2 * (t * torch.log(_EPSILON + t / (_EPSILON + p))).sum(dim=1).mean(),
        "bce": functional.binary_cross_entropy_with_logits(logits, target),
    }
