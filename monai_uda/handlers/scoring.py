"""Scoring a pipeline's masks against labels."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from monai_uda.data import (
    read_artery_vein_label,
    read_disc_cup_label,
    read_matching,
    read_valid_region,
    read_vessel_label,
    write_atomically,
    write_table,
)
from monai_uda.engines import Outcome, Segmenter, SegmenterEvents
from monai_uda.engines.hardware import gather, rank_and_world_size
from monai_uda.inferers import Eye
from monai_uda.metrics import (
    VesselCounts,
    average_disc_and_cup,
    count_classes,
    score_arteries_and_veins,
    score_disc_and_cup,
)
from monai_uda.report import plot_bland_altman, plot_curve


class Scorer:
    """Scores each image, and writes `per_image.csv`, `metrics.json` and plots if there is an `output_dir`.

    A file that cannot be read stops the run: a score over only the easy images would mislead.
    """

    read_label: Callable[[Path], np.ndarray]

    def __init__(self, output_dir: str | Path | None = None) -> None:
        self.output = Path(output_dir) if output_dir and rank_and_world_size()[0] == 0 else None
        self.rows: list[dict] = []
        self.counts: list = []
        """The sum of the images' pixel counts, once there is one."""

    def attach(self, engine: Segmenter) -> None:
        engine.add_step(self._score, self._add)
        engine.add_event_handler(SegmenterEvents.SUMMING_UP, self._sum_up)

    def _sum_up(self, engine: Segmenter) -> None:
        rows = sorted(gather(self.rows), key=lambda row: row["image"])
        scores = {"images": len(rows)} | self.pool(rows)
        if self.output:
            write_table(self.output / "per_image.csv", rows)
            known = {name: None if math.isnan(score) else score for name, score in scores.items()}
            with write_atomically(self.output / "metrics.json") as partial:
                partial.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")
        engine.summary = scores

    def score(self, eye: Eye, label: np.ndarray, sample: dict) -> tuple[dict[str, float], Any]:
        """One image's scores, and any counts that are added up over the set."""
        raise NotImplementedError

    def pool(self, rows: list[dict]) -> dict[str, float]:
        """The scores of the whole set. Draws its plots too."""
        raise NotImplementedError

    def _add(self, scored: tuple[dict, Any]) -> None:
        self.rows.append(scored[0])
        self.counts = [sum(self.counts, scored[1])]

    def _score(self, outcome: Outcome) -> tuple[dict, Any]:
        if outcome.error:
            raise outcome.error
        eye = outcome.eye
        assert eye
        label = read_matching(self.read_label, outcome.sample["label"], eye.masks["valid_region"].shape)
        scores, counts = self.score(eye, label, outcome.sample)
        return {"image": outcome.sample["name"]} | scores, counts


class VesselScorer(Scorer):
    """Pools pixels at the label's resolution, inside the set's own mask. A predicted region never narrows the score."""

    read_label = staticmethod(read_vessel_label)

    def score(self, eye: Eye, label: np.ndarray, sample: dict) -> tuple[dict[str, float], VesselCounts]:
        inside = read_valid_region(sample["valid"])[0] if "valid" in sample else None
        found = eye.segmentations["vessels"]
        counts = VesselCounts.count(found.probabilities[0], found.classes, label[0], inside)
        return counts.scores() | {"scale": eye.findings.scale or math.nan}, counts

    def pool(self, rows: list[dict]) -> dict[str, float]:
        first, *others = gather(self.counts)
        counts = sum(others, first)
        scores = counts.scores()
        if self.output:
            false_rate, recall, precision = counts.curves()
            roc, pr = f"ROC, area {scores['auc']:.4f}", f"Precision-recall, area {scores['aupr']:.4f}"
            plot_curve(self.output / "roc.png", false_rate, recall, "False positive rate", "Sensitivity", roc)
            plot_curve(self.output / "pr.png", recall, precision, "Recall", "Precision", pr)
        return scores


class ArteryVeinScorer(Scorer):
    """Pools pixels as `VesselScorer` does."""

    read_label = staticmethod(read_artery_vein_label)

    def score(self, eye: Eye, label: np.ndarray, sample: dict) -> tuple[dict[str, float], np.ndarray]:
        inside = read_valid_region(sample["valid"])[0] if "valid" in sample else None
        confusion = count_classes(eye.segmentations["artery_vein"].classes, label, inside)
        return score_arteries_and_veins(confusion), confusion

    def pool(self, rows: list[dict]) -> dict[str, float]:
        return score_arteries_and_veins(np.sum(gather(self.counts), 0))


class DiscCupScorer(Scorer):
    """Means over images of the two Dice scores and of the vertical CDR's error."""

    read_label = staticmethod(read_disc_cup_label)

    def score(self, eye: Eye, label: np.ndarray, sample: dict) -> tuple[dict[str, float], int]:
        return score_disc_and_cup(eye.segmentations["disc_cup"].classes, label), 0

    def pool(self, rows: list[dict]) -> dict[str, float]:
        pairs = np.array([(row["cdr"], row["true_cdr"]) for row in rows if not math.isnan(row["true_cdr"])])
        if self.output and len(pairs):
            plot_bland_altman(self.output / "bland_altman.png", pairs[:, 0], pairs[:, 1], "Vertical CDR")
        return average_disc_and_cup(rows)
