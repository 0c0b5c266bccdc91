"""Training data: images prepared once, and random patches of them that depend only on a seed."""

import mmap
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from monai.transforms import Compose
from tqdm import tqdm

from monai_uda.data.layouts import Sample
from monai_uda.data.threads import ahead
from monai_uda.errors import InputError, blaming


class PatchDataset(torch.utils.data.Dataset):
    """Prepares each sample with `transform`, then draws patches from it with the random `augmentation`.

    Each set among the samples is drawn equally often, so a large one does not drown a small one. Within its set, a
    sample is drawn in proportion to the `weight` that `transform` may give it.
    """

    def __init__(self, data: Sequence[Sample], transform: Callable[[Sample], Sample], augmentation: Compose) -> None:
        self.data, self.transform, self.augmentation = data, transform, augmentation

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> Sample:
        return self.augmentation(self.prepared[index])

    def batch(self, size: int, random: np.random.Generator) -> dict[str, torch.Tensor]:
        """`size` patches under `image`, and under `label` if the samples have labels. `set` numbers their sets."""
        self.augmentation.set_random_state(int(random.integers(2**31)))
        first = int(random.integers(len(self._sets)))
        numbers = (first + torch.arange(size)) % len(self._sets)
        sets = (self._sets[number] for number in numbers)
        patches = [self[random.choice(indices, p=chances)] for indices, chances in sets]
        keys = [key for key in ("image", "label") if key in patches[0]]
        return {key: torch.stack([torch.as_tensor(patch[key]) for patch in patches]) for key in keys} | {"set": numbers}

    def _transform(self, sample: Sample) -> Sample:
        with blaming(sample["image"]):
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
