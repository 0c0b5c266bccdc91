"""Reading a sample's files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Transform

from monai_uda.data import read_image, read_matching, read_valid_region


class LoadFundus(Transform):
    """A photograph as uint8 RGB of shape (3, H, W), upright as a viewer shows it. An array passes through.

    >>> import skimage
    >>> LoadFundus()(Path(skimage.data_dir, "retina.jpg")).shape
    (3, 1411, 1411)
    """

    def __call__(self, source: Any, frame: int | None = None) -> Any:
        return read_image(source, frame).transpose(2, 0, 1) if isinstance(source, str | Path) else source


class LoadFundusd(MapTransform):
    """Reads the photograph, its `valid` region if it has a file, and its `label` if `read_label` is given."""

    def __init__(
        self,
        keys: KeysCollection = "image",
        read_label: Callable[[Path], np.ndarray] | None = None,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.readers = {"valid": read_valid_region} | ({"label": read_label} if read_label else {})

    def __call__(self, data: dict) -> dict:
        data = dict(data)
        for key in self.key_iterator(data):
            data[key] = LoadFundus()(data[key], data.get("frame"))
            for drawing, read in self.readers.items():
                if drawing not in self.keys and isinstance(path := data.get(drawing), str | Path):
                    data[drawing] = read_matching(read, Path(path), data[key].shape[1:])
        return data
