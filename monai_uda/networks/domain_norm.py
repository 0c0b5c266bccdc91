"""Batch normalisation with a branch for each domain."""

import torch
import torch.nn.functional as F
from monai.networks.layers import Norm
from torch import Tensor, nn

from monai_uda.errors import InputError


class DomainNorm(nn.Module):
    """y = γ (x − μ) / σ + β on (B, C, H, W), with each domain's own μ and σ (Feng et al. 2021, Eq. 5).

    In training, the first half of a batch is the source and the second half the target. In evaluation every image
    is a target image, and the layer is a fixed scale and shift. Row 0 of each buffer is the source, and row 1 the
    target. MONAI's networks take it as `norm="domain"`.

    >>> source, target = torch.randn(4, 3, 8, 8), 5 + torch.randn(4, 3, 8, 8)
    >>> round(abs(DomainNorm(3)(torch.cat([source, target]))[4:].mean().item()), 3)
    0.0

    Args:
        shared_affine: one γ and β for both domains, and not a pair for each.
        anchor: move the statistics that normalise the target this share of the way to the source's.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(
        self,
        num_features: int,
        shared_affine: bool = False,
        anchor: float = 0.0,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> None:
        super().__init__()
        if not 0 <= anchor <= 1:
            raise InputError(f"anchor must be from 0 to 1, not {anchor!r}")
        self.anchor, self.momentum, self.eps = anchor, momentum, eps
        self.weight = nn.Parameter(torch.ones(1 if shared_affine else 2, num_features))
        self.bias = nn.Parameter(torch.zeros_like(self.weight))
        self.register_buffer("running_mean", torch.zeros(2, num_features))
        self.register_buffer("running_var", torch.ones(2, num_features))

    @torch.jit.unused
    def settings(self) -> tuple:
        return len(self.weight), self.anchor

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return self._normalise_both(x)
        scale, shift = self.scale_and_shift()
        return x * scale[:, None, None] + shift[:, None, None]

    def gain(self, mean: Tensor, variance: Tensor) -> Tensor:
        """What each channel is multiplied by at the end, given both domains' statistics."""
        return torch.ones_like(mean[0])

    def scale_and_shift(self) -> tuple[Tensor, Tensor]:
        """What the layer does to a target image."""
        gain = self.gain(self.running_mean, self.running_var)
        scale = self.weight[-1] / torch.sqrt(self._anchored(self.running_var) + self.eps)
        return gain * scale, gain * (self.bias[-1] - scale * self._anchored(self.running_mean))

    def _anchored(self, statistic: Tensor) -> Tensor:
        return statistic[1] + self.anchor * (statistic[0] - statistic[1])

    @torch.jit.unused
    def _normalise_both(self, x: Tensor) -> Tensor:
        if x.ndim != 4 or len(x) % 2 or x.shape[1] != self.weight.shape[1]:
            wanted = f"(2 B, {self.weight.shape[1]}, H, W), B source images and then B target images"
            raise InputError(f"in training, expected a batch of shape {wanted}, not {tuple(x.shape)}")
        source, target = x.chunk(2)
        with torch.no_grad():
            # With momentum 1 these buffers receive the batch's statistics, several times faster than `var_mean`.
            mean, variance = torch.zeros_like(self.running_mean), torch.zeros_like(self.running_var)
            for domain, half in enumerate((source, target)):
                F.batch_norm(half, mean[domain], variance[domain], training=True, momentum=1.0)
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(variance, self.momentum)
            count = source[:, 0].numel()
            variance *= (count - 1) / count
            gain = self.gain(mean, variance)
        weight, bias = gain * self.weight, gain * self.bias
        on_source = F.batch_norm(source, None, None, weight[0], bias[0], training=True, eps=self.eps)
        if not self.anchor:
            on_target = F.batch_norm(target, None, None, weight[-1], bias[-1], training=True, eps=self.eps)
            return torch.cat([on_source, on_target])
        # The statistics carry a gradient, or a loss on the target would keep asking for a scale that they undo.
        moments = [_moments(source), (mean[1], variance[1]) if self.anchor == 1 else _moments(target)]
        mean, variance = (torch.stack(pair) for pair in zip(*moments, strict=True))
        scale = weight[-1] / torch.sqrt(self._anchored(variance) + self.eps)
        shift = bias[-1] - scale * self._anchored(mean)
        return torch.cat([on_source, (target * scale[:, None, None] + shift[:, None, None]).to(x.dtype)])


def _moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance. A sum down the rows of a matrix is what a CPU does quickly."""
    rows = x.permute(0, 2, 3, 1).flatten(0, 2).float()
    mean = rows.mean(0)
    return mean, (rows.square().mean(0) - mean.square()).clamp(min=0)


Norm.add_factory_class("domain", DomainNorm)
