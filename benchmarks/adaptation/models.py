"""The models that are adapted. A name is a task, and the cameras that the model learned from."""

from pathlib import Path

from filelock import FileLock

import monai_uda
from monai_uda.bundle import WEIGHTS

_SHORTENED: dict[str, list] = {
    "vessels": ["shipped-vessels", {"epochs": 5, "batch_size": 8, "augmentation#0#size": 96}],
    "artery-vein": ["shipped-artery-vein", {"epochs": 4, "batch_size": 5, "augmentation#0#size": 256}],
}


def find_model(task: str, cameras: str, folder: Path) -> str | Path:
    """The `shipped` model, or one that is trained once on `cameras`, joined by `+`.

    One camera gets `train`'s defaults, as a user's own model would. Several get the shipped recipe, shortened, and
    stand in for the shipped model on cameras that it has seen.
    """
    bundle, sets = folder / "models" / task / cameras, [folder / "sets" / name / "learn" for name in cameras.split("+")]
    if cameras == "shipped":
        return task
    with FileLock(folder / "models" / f"{task} {cameras}.lock"):
        if not (bundle / WEIGHTS).exists():
            monai_uda.train(task, sets, bundle, config=_SHORTENED[task] if len(sets) > 1 else None)
    return bundle
