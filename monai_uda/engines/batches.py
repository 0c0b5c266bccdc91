"""Each training step's batches, drawn ahead of a GPU by other processes."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from monai_uda.data import PatchDataset
from monai_uda.engines.hardware import local_world_size

Drawn = tuple[int, dict[str, Tensor], dict[str, Tensor]]
"""A seed for the rest of the step, the source's batch and the target's."""


@dataclass
class Batches(Dataset):
    """Indexed by a step's number. What a step gets does not depend on which process draws it, or when."""

    source: PatchDataset | None
    target: PatchDataset | None
    size: int
    seed: int
    rank: int

    def __getitem__(self, number: int) -> Drawn:
        random = np.random.default_rng([self.seed, self.rank, number])
        seed = int(random.integers(2**31))
        source, target = (data.batch(self.size, random) if data else {} for data in (self.source, self.target))
        return seed, source, target

    def draw(self, numbers: range, device: torch.device, workers: int | None = None) -> Iterator[Drawn]:
        """By default there are `workers` only for a GPU, and only on Linux: they inherit the images by forking."""
        if workers is None:
            spare = (os.cpu_count() or 1) // local_world_size() - 1
            workers = min(spare, 8) if device.type == "cuda" and sys.platform == "linux" else 0
        if workers < 1:
            return map(self.__getitem__, numbers)
        threads = cv2.getNumThreads()
        cv2.setNumThreads(0)  # OpenCV's pool of threads does not survive a fork
        try:
            options = {"multiprocessing_context": "fork", "pin_memory": device.type == "cuda"}
            return iter(DataLoader(self, None, sampler=numbers, num_workers=workers, **options))  # type: ignore[arg-type]
        finally:
            cv2.setNumThreads(threads)
