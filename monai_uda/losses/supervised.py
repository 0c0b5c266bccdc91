"""The loss on labelled images."""

import torch.nn.functional as F
from monai.losses import DiceLoss
from monai.losses.cldice import soft_skel
from torch import Tensor, nn

from monai_uda.errors import InputError


class RegionLoss(nn.Module):
    """Weighted cross-entropy plus Dice loss on each region's logit. A negative label is unknown, and costs nothing.

    >>> import torch
    >>> label = torch.ones(2, 1, 8, 8)  # logits and labels are (B, regions, H, W)
    >>> round(RegionLoss(dice=0)(0 * label, label).item(), 3)
    0.693

    Args:
        pooled: one Dice over the batch, which suits patches that may hold no vessel, or else one for each image.
        centreline: the weight of the share of the label's skeleton that is missed (a skeleton recall loss). It makes
            a gap in a thin vessel cost as much as one in a wide vessel.
    """

    def __init__(
        self, cross_entropy: float = 1.0, dice: float = 1.0, pooled: bool = True, centreline: float = 0.0
    ) -> None:
        super().__init__()
        self.cross_entropy, self.dice, self.centreline = cross_entropy, dice, centreline
        self.dice_loss = DiceLoss(batch=pooled, smooth_nr=1.0, smooth_dr=1.0)

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        if logits.shape != label.shape:
            raise InputError(
                f"expected a logit for each of the label's {tuple(label.shape)}, not {tuple(logits.shape)}"
            )
        known, label = (label >= 0).float(), label.clamp(min=0)
        cross_entropy = F.binary_cross_entropy_with_logits(logits, label, weight=known)
        loss = self.cross_entropy * cross_entropy + self.dice * self.dice_loss(logits.sigmoid() * known, label)
        if self.centreline:
            skeleton = soft_skel(label, iter_=6)
            loss = loss + self.centreline * (skeleton * (-logits).sigmoid()).sum() / (skeleton.sum() + 1)
        return loss
