"""Training data: images prepared once, and random patches of them that depend only on a seed."""

import mmap
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from monai.transforms import Compose
from tqdm import tqdm

from monai_uda.data.layouts import Sample
from monai_uda.data.threads import ahead
from monai_uda.errors import InputError, naming_file, unwrapped


class PatchDataset(torch.utils.data.Dataset):
    """Prepares each sample with `transform`, then draws patches from it with the random `augmentation`.

    `transform` must leave an `image`, (C, H, W), and for a source a `label`, (regions, H, W), from 0 to 1. Samples with
    the same `set` are a set. Each set is drawn equally often, so a large one does not drown a small one. Within it, a
    sample is drawn in proportion to the `weight` that `transform` may give it.

    >>> from monai.transforms import RandSpatialCropd
    >>> dataset = PatchDataset([{"image": np.ones((1, 90, 70))}], augmentation=RandSpatialCropd("image", 32))
    >>> dataset.batch(4, np.random.default_rng(0))["image"].shape
    torch.Size([4, 1, 32, 32])
    """

    def __init__(
        self, data: Sequence[Sample], transform: Callable | None = None, augmentation: Callable | None = None
    ) -> None:
        self.data, self.transform = data, transform or dict
        self.augmentation = augmentation if isinstance(augmentation, Compose) else Compose(augmentation)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> Sample:
        with unwrapped():
            patch = self.augmentation(self.prepared[index])
        return patch[0] if isinstance(patch, list) else patch  # as MONAI's crops that draw several give it

    def batch(self, size: int, random: np.random.Generator) -> dict[str, torch.Tensor]:
        """`size` patches under `image`, and under `label` if the samples have labels. `set` numbers their sets."""
        self.augmentation.set_random_state(int(random.integers(2**31)))
        first = int(random.integers(len(self._sets)))
        numbers = (first + torch.arange(size)) % len(self._sets)
        sets = (self._sets[number] for number in numbers)
        patches = [self[random.choice(indices, p=chances)] for indices, chances in sets]
        keys = [key for key in ("image", "label") if key in patches[0]]
        if len(shapes := {tuple(patch["image"].shape) for patch in patches}) > 1 or len(min(shapes)) != 3:
            raise InputError(f"expected patches of one shape, (C, H, W), not {sorted(shapes)}: crop them at random")
        stacked = {key: np.stack([np.asarray(patch[key]) for patch in patches], dtype=np.float32) for key in keys}
        return {key: torch.from_numpy(array) for key, array in stacked.items()} | {"set": numbers}

    def _transform(self, sample: Sample) -> Sample:
        if "image" not in sample:
            raise InputError(f"expected each sample to have the key 'image', and not only {list(sample)}")
        with naming_file(sample["image"] if isinstance(sample["image"], str | Path) else None):
            return self.transform(sample)

    @cached_property
    def _sets(self) -> list[tuple[np.ndarray, np.ndarray]]:
        weights = np.array([sample.get("weight", np.ones(1)).item() for sample in self.prepared])
        sets = defaultdict(list)
        for index, sample in enumerate(self.data):
            sets[sample.get("set")].append(index)
        if unusable := next((name for name, indices in sets.items() if not weights[indices].any()), None):
            raise InputError("none of its images shows what this model segments", unusable)
        return [(np.array(indices), weights[indices] / weights[indices].sum()) for indices in sets.values()]

    @cached_property
    def prepared(self) -> list[dict[str, np.ndarray]]:
        """Every sample's arrays, mapped from a nameless temporary file so that a set need not fit in memory."""
        with tempfile.TemporaryFile() as file:
            places = []
            samples = ahead(self._transform, self.data, workers=min(max(2, torch.get_num_threads()), 8))
            for sample in tqdm(samples, "Reading", len(self.data), unit="image", leave=False, disable=None):
                place = {}
                for key, value in sample.items():
                    if key in ("image", "label", "valid", "weight"):
                        array = np.ascontiguousarray(value)
                        place[key] = (array.shape, array.dtype, file.tell())
                        file.write(array.tobytes() + bytes(-array.nbytes % 16))
                places.append(place)
            file.flush()
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return [
            {key: np.ndarray(shape, dtype, memory, offset) for key, (shape, dtype, offset) in place.items()}
            for place in places
        ]
