"""What the guard knows of each task: how a true mask looks, and what clinicians measure on it."""

from typing import Protocol

import numpy as np

from monai_uda.inferers import Eye
from monai_uda.measures import connected_share, convex_blob, mean_width, measure_disc_and_cup
from monai_uda.metrics import dice


class Anatomy(Protocol):
    description: str

    def plausibility(self, regions: np.ndarray) -> float:
        """From 0 to 1, for a network's raw boolean (regions, H, W) output at its working scale."""

    def measure(self, eye: Eye) -> dict[str, float | None]:
        """The clinical measurements of a model's masks, doubtful or not, by the names that the page shows."""


class VesselAnatomy:
    description = "the share of vessel that belongs to long, connected branches"

    def plausibility(self, regions: np.ndarray) -> float:
        return connected_share(regions[0], min_extent=100) if regions.mean() < 0.3 else 0.0

    def measure(self, eye: Eye) -> dict[str, float | None]:
        return _density_and_width("Vessel", eye.masks["vessels"], eye)


class ArteryVeinAnatomy:
    description = "the share of artery, and of vein, that belongs to long, connected branches"

    def plausibility(self, regions: np.ndarray) -> float:
        return float(np.mean([VesselAnatomy().plausibility(region[None]) for region in regions]))

    def measure(self, eye: Eye) -> dict[str, float | None]:
        return _density_and_width("Artery", eye.masks["artery"], eye) | _density_and_width(
            "Vein", eye.masks["vein"], eye
        )


class DiscAnatomy:
    description = "how nearly the raw output is one round disc with one round cup inside it"

    def plausibility(self, regions: np.ndarray) -> float:
        disc = convex_blob(regions[0]) > 0
        cup = (convex_blob(regions[1]) > 0) & disc
        return (dice(regions[0], disc) + dice(regions[1], cup)) / 2 if disc.any() else 0.0

    def measure(self, eye: Eye) -> dict[str, float | None]:
        return {"Vertical CDR": measure_disc_and_cup(eye.masks["disc"], eye.masks["cup"])["vertical_cdr"]}


def _density_and_width(kind: str, mask: np.ndarray, eye: Eye) -> dict[str, float | None]:
    density = np.count_nonzero(mask) / np.count_nonzero(eye.masks["valid_region"])
    return {f"{kind} density (%)": 100 * density, f"{kind} width (pixels)": mean_width(mask)}
