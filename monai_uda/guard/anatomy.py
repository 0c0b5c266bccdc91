"""What the guard knows of each task: how a true mask looks, and what clinicians measure on it."""

from typing import Protocol

import numpy as np

from monai_uda.measures import connected_share, convex_blob, mean_width
from monai_uda.metrics import dice


class Anatomy(Protocol):
    description: str

    def plausibility(self, regions: np.ndarray) -> float:
        """From 0 to 1, for a network's raw boolean (regions, H, W) output at its working scale."""

    def measure(self, result: dict) -> dict[str, float | None]:
        """The clinical measurements of a pipeline's result, by the names that the page shows."""


class VesselAnatomy:
    description = "the share of vessel that belongs to long, connected branches"

    def plausibility(self, regions: np.ndarray) -> float:
        return connected_share(regions[0], min_extent=100) if regions.mean() < 0.3 else 0.0

    def measure(self, result: dict) -> dict[str, float | None]:
        density, width = result["measures"]["vessel_density"], mean_width(result["pred"][0])
        return {"Vessel density (%)": 100 * density, "Vessel width (pixels)": width}


class ArteryVeinAnatomy:
    description = "the share of artery, and of vein, that belongs to long, connected branches"

    def plausibility(self, regions: np.ndarray) -> float:
        return float(np.mean([VesselAnatomy().plausibility(region[None]) for region in regions]))

    def measure(self, result: dict) -> dict[str, float | None]:
        classes, measures = result["pred"][0], dict[str, float | None]()
        for kind, mask in (("artery", classes & 1), ("vein", classes & 2)):
            measures[f"{kind.title()} density (%)"] = 100 * result["measures"][f"{kind}_density"]
            measures[f"{kind.title()} width (pixels)"] = mean_width(mask)
        return measures


class DiscAnatomy:
    description = "how nearly the raw output is one round disc with one round cup inside it"

    def plausibility(self, regions: np.ndarray) -> float:
        disc = convex_blob(regions[0]) > 0
        cup = (convex_blob(regions[1]) > 0) & disc
        return (dice(regions[0], disc) + dice(regions[1], cup)) / 2 if disc.any() else 0.0

    def measure(self, result: dict) -> dict[str, float | None]:
        return {"Vertical CDR": result["measures"]["vertical_cdr"]}
