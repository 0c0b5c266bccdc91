"""Reading one picture, in memory."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from monai_uda.data.header import Header, read_header
from monai_uda.data.reader import as_photograph, read_image
from monai_uda.errors import naming_file
from monai_uda.inferers import Eye, Pipeline, check_distinct, read_eye
from monai_uda.workflows.segmentation import Models, find_bundles, load_pipeline


def analyse(image: str | Path | Image.Image | np.ndarray, models: Models = None) -> Eye:
    """Segment and measure one picture exactly as `segment` would, and write nothing.

    >>> import skimage.data
    >>> eye = analyse(skimage.data.retina())
    >>> eye.masks["vessels"].shape, eye.measures["eye"], eye.review
    ((1411, 1411), 'left', [])

    Args:
        image: a file, a Pillow image, or an (H, W) or (H, W, 3) RGB array of integers or floats.
        models: shipped models' names or bundles' folders. By default, every shipped model. Each is loaded once in a
            process, and again only if its files change.

    Raises:
        InputError: if the picture cannot be read, or shows no retina.
    """
    path = Path(image) if isinstance(image, str | Path) else None
    pixels = read_image(path) if path else as_photograph(image)
    pipelines = [_load(bundle.resolve(), _stamps(bundle)) for bundle in find_bundles(models)]
    check_distinct(pipelines)
    with naming_file(path):
        return read_eye({"image": pixels.transpose(2, 0, 1)}, pipelines, read_header(path) if path else Header())


@lru_cache(maxsize=12)
def _load(bundle: Path, stamps: Sequence[int]) -> Pipeline:
    return load_pipeline(bundle)


def _stamps(bundle: Path) -> Sequence[int]:
    return tuple(file.stat().st_mtime_ns for part in ("configs", "models") for file in sorted(bundle.glob(f"{part}/*")))
