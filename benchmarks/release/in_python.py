"""Run in either checkout, it prints the seconds that each picture takes. The first includes the start."""

import sys
import time
from pathlib import Path

start = time.perf_counter()

import monai_uda  # noqa: E402
from monai_uda.shipped import MODELS, find_bundle  # noqa: E402
from monai_uda.transforms import LoadFundus  # noqa: E402
from monai_uda.workflows import load_pipeline  # noqa: E402

# Release 0.1.0 has no `analyse`. Its pipelines measure as they go.
pipelines = [] if hasattr(monai_uda, "analyse") else [load_pipeline(find_bundle(model)) for model in MODELS]
for path in map(Path, sys.argv[1:]):
    if pipelines:
        image = LoadFundus()(path)
        [pipeline({"image": image}) for pipeline in pipelines]
    else:
        assert monai_uda.analyse(path).measures
    print(-start + (start := time.perf_counter()))
