"""Dataset layouts: which files in a folder are photographs, labels and valid regions, and how they are split.

A sample is a dictionary of paths under `image` and, where it has them, `label` and `valid`. `name` is the image's
path inside its set, and `set` says which set that is. `frame` picks one photograph of a file that holds several.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from monai_uda.data.file_kinds import is_container, is_image, stem_of
from monai_uda.data.reader import count_photographs
from monai_uda.data.versions import read_json
from monai_uda.errors import InputError

Sample = dict[str, Any]
Folders = str | Path | Sequence[str | Path]

SPLITS = ("train", "test", "all", "fit", "validation")
MARKER = ".monai-uda"
"""A file in a folder of pictures that we wrote, so that they are never read back as photographs."""
STUDY_FILE = Path("study-records", "study.json")
"""In a study. Its `folders` are ours too."""
_NOTHING = "(?!)"


@dataclass(frozen=True)
class Layout:
    """Patterns that match the end of a file's path without its suffix. Their one group pairs the files of a sample.

    `test` and `target` match an image's group. `others` are drawings that we do not use, such as a second observer's.
    """

    name: str
    image: str
    label: str
    valid: str = _NOTHING
    others: str = _NOTHING
    test: str = _NOTHING
    target: str = _NOTHING

    def key(self, role: str, name: str) -> str | None:
        match = re.search(rf"(?:^|/)(?:{getattr(self, role)})$", stem_of(name))
        return match and "".join(match.groups(""))

    def is_drawing(self, name: str) -> bool:
        return any(self.key(role, name) is not None for role in ("label", "valid", "others"))


PAIRED = Layout("images and labels", image=r"^images/(.+)", label=r"^labels/(.+)", valid=r"^masks/(.+)")
PUBLIC_SETS = (
    Layout(
        "DRIVE",
        image=r"images/(\d\d)_(?:training|test)",
        label=r"1st_manual/(\d\d)_(?:manual1|training|test)",
        valid=r"mask/(\d\d)_(?:training|test)_mask",
        others=r"2nd_manual/.+",
        test=r"[01]\d|20",
    ),
    Layout("STARE", r"im(\d{4})", r"im(\d{4})\.ah", others=r"im\d{4}\.vk", test=r"01[4-9]\d|0[2-9]\d\d"),
    Layout("CHASE_DB1", r"Image_(\d\d[LR])", r"Image_(\d\d[LR])_1stHO", others=r"Image_.+_2ndHO", test=r"1[1-4][LR]"),
    Layout(
        "HRF",
        image=r"images/(\d\d_(?:dr|g|h))",
        label=r"(?:manual1|1st_manual)/(\d\d_(?:dr|g|h))(?:_AVmanual)?",
        valid=r"mask/(\d\d_(?:dr|g|h))_mask",
        test=r"0[4-6]_\w+",
    ),
    Layout(
        "PRIME-FP20",
        image=r"ImgFP(\d\d)_PRIME-FP20",
        label=r"LabelFP(\d\d)_PRIME-FP20",
        valid=r"MaskFP(\d\d)_PRIME-FP20",
        test=r"1[1-5]",
    ),
    Layout("AV-WIDE", r"wide_image_(\d\d)", r"wide_image_(\d\d)_vessels", test=r"2[1-9]|30"),
    Layout(
        "REFUGE",
        image=r"([gnVT]\d{4})",
        label=r"(?:labels|Disc_Cup_Masks)/(?:.+/)?([gnVT]\d{4})",
        others=r"[^/]*Illustration/.+",
        test=r"T\d+",
        target=r"V\d+",
    ),
)


def list_labelled(folders: Folders | None, split: str = "train") -> list[Sample]:
    """The labelled samples of one split of each folder."""
    samples = [sample for folder in as_paths(folders) for sample in _list_split(folder, split, labelled=True)]
    if missing := next((sample for sample in samples if "label" not in sample), None):
        raise InputError("has no label (a labelled set is images/ and labels/, paired by name)", missing["image"])
    return samples


def list_unlabelled(folders: Folders | None, split: str = "train") -> list[Sample]:
    """The images of each folder to adapt to, with no trace of their labels."""
    return split_frames(list_unlabelled_files(folders, split))


def list_unlabelled_files(folders: Folders | None, split: str = "train") -> list[Sample]:
    """The same without opening them, so a file of several photographs is still one sample."""
    return [sample for folder in as_paths(folders) for sample in _list_split(folder, split, labelled=False)]


def split_frames(samples: list[Sample]) -> list[Sample]:
    """A sample for each photograph of a file that holds several: `NAME#1`, `NAME#2` and so on."""
    split = []
    for sample in samples:
        count = 1 if "error" in sample else count_photographs(sample["image"])
        for frame in range(count):
            labels = {key: f"{sample[key]}#{frame + 1}" for key in ("name", "stem") if key in sample}
            split.append(sample | labels | {"frame": frame} if count > 1 else sample)
    return split


def list_validation(folders: Folders | None, split: str) -> list[Sample]:
    """What training on `split` leaves to validate on: the last fifth of the training split if it is `fit`."""
    return list_labelled(folders, "validation") if split == "fit" else []


def as_paths(folders: Folders | None) -> list[Path]:
    if not folders:
        return []
    return [Path(folders)] if isinstance(folders, str | Path) else [Path(folder) for folder in folders]


def list_images(folder: Path, containers: bool = False) -> list[str]:
    """The image files under a folder, as sorted relative paths with forward slashes. Not hidden ones, nor ours.

    `containers` adds the archives, PDFs and videos.
    """
    if not folder.is_dir():
        raise InputError("not a folder" if folder.exists() else "no such folder", folder)
    names, visited = [], set()
    for parent, children, files in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        visited.add(Path(parent).resolve())
        children[:] = [c for c in children if not c.startswith(".") and Path(parent, c).resolve() not in visited]
        ours = _folders_of_study(Path(parent))
        children[:] = [c for c in children if c not in ours and not Path(parent, c, MARKER).exists()]
        paths = [Path(parent, file) for file in files if not file.startswith(".")]
        names += [path for path in paths if (containers and is_container(path)) or is_image(path)]
    return sorted(path.relative_to(folder).as_posix() for path in names)


def _folders_of_study(folder: Path) -> list[str]:
    return read_json(folder / STUDY_FILE).get("folders", []) if (folder / STUDY_FILE).is_file() else []


def _refuse_folder(error: OSError) -> None:
    """Left to itself, `os.walk` would pass over a folder that it may not read, and its images would vanish."""
    raise InputError(f"cannot be read ({error.strerror})", error.filename) from error


def recognise(names: list[str]) -> Layout | None:
    """The layout that these files follow, if any."""
    top_folders = {name.split("/")[0] for name in names if "/" in name}
    if "images" in top_folders and top_folders & {"labels", "masks"}:
        return PAIRED
    for layout in PUBLIC_SETS:
        photographs = [name for name in names if not layout.is_drawing(name)]
        matching = {name for name in photographs if layout.key("image", name)}
        folders = {Path(name).parent for name in matching}
        # One stranger among the set's photographs means that the names agree by chance.
        if matching and all(name in matching for name in photographs if Path(name).parent in folders):
            return layout
    return None


def pair(folder: Path, names: list[str], layout: Layout, roles: Sequence[str]) -> list[Sample]:
    """A sample for each of the layout's photographs, with whichever drawings of `roles` it has."""
    drawings: dict[tuple[str, str | None], list[str]] = {}
    for role in roles:
        for name in names:
            drawings.setdefault((role, layout.key(role, name)), []).append(name)
    samples = []
    for name in names:
        if (key := layout.key("image", name)) and not layout.is_drawing(name):
            sample = {"image": folder / name, "name": name, "key": key}
            for role in roles:
                if candidates := drawings.get((role, key)):
                    if layout is PAIRED and len(candidates) > 1:
                        raise InputError(f"could pair with either of {' and '.join(candidates)}", folder / name)
                    sample[role] = folder / _nearest(name, candidates)
            samples.append(sample)
    return samples


def _nearest(name: str, candidates: list[str]) -> str:
    """REFUGE holds some eyes twice, whole and cropped. A photograph's label is the one in its own subfolder."""
    return next((other for other in candidates if other.split("/")[0] == name.split("/")[0]), candidates[0])


def _list_split(folder: Path, split: str, labelled: bool) -> list[Sample]:
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}: choose from {', '.join(SPLITS)}")
    names = list_images(folder)
    layout = recognise(names)
    if layout is None:
        samples = [{"image": folder / name, "name": name} for name in names]
    else:
        samples = pair(folder, names, layout, ("label", "valid") if labelled else ("valid",))
        samples = _published_split(samples, layout, split, labelled)
    if split in ("fit", "validation"):
        cut = len(samples) - max(1, round(len(samples) / 5))
        samples = samples[:cut] if split == "fit" else samples[cut:]
    if not samples:
        raise InputError(f"holds no images for the split {split!r}" if names else "holds no images", folder)
    public_name = layout.name if layout in PUBLIC_SETS and layout else None
    return [sample | {"set": str(folder), "public_set": public_name} for sample in samples]


def _published_split(samples: list[Sample], layout: Layout, split: str, labelled: bool) -> list[Sample]:
    """The side of the published split that was asked for. A folder that holds only the other side was chosen for it."""
    if layout is not PAIRED:  # an eye that a set holds twice counts once
        first_of = {sample["key"]: sample for sample in reversed(samples)}
        samples = [sample for sample in samples if first_of[sample["key"]] is sample]
    test = [sample for sample in samples if re.fullmatch(layout.test, sample["key"])]
    rest = [sample for sample in samples if not re.fullmatch(layout.test, sample["key"])]
    train = [sample for sample in rest if bool(re.fullmatch(layout.target, sample["key"])) != labelled]
    return {"all": samples, "test": test}.get(split, train or rest) or samples
