"""The photographs that `segment` was given, each with a name for its row and a stem for its files."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from monai_uda.data.file_kinds import is_container, stem_of
from monai_uda.data.layouts import Folders, Sample, as_paths, list_images, pair, recognise, split_frames
from monai_uda.data.manifest import apply_manifest
from monai_uda.errors import InputError


def list_inputs(
    inputs: Folders | None, valid_dir: str | Path | None = None, manifest: str | Path | None = None
) -> list[Sample]:
    """A sample for each file, and for each photograph under each folder. Its `folder` is the one that was given.

    `valid_dir` holds the user's own valid-region masks, named like the photographs. For `manifest`, see
    `apply_manifest`.
    """
    paths = list(dict.fromkeys(as_paths(inputs)))
    if not paths:
        return []
    by_file: dict[Path, Sample] = {}
    for path in paths:
        for sample in _list_input(path):
            by_file.setdefault(sample["image"].absolute(), sample | {"folder": path if path.is_dir() else path.parent})
    samples = _with_valid_regions([*by_file.values()], Path(valid_dir)) if valid_dir else [*by_file.values()]
    if not samples:
        raise InputError("holds no images", paths[0])
    names = Counter(sample["name"] for sample in samples)
    for sample in samples:
        if names[sample["name"]] > 1:
            sample["name"] = with_folder(sample)
    return split_frames(_with_stems(apply_manifest(samples, Path(manifest)) if manifest else samples))


def with_folder(sample: Sample) -> str:
    """A sample's name with its input folder's in front, for when its own is taken."""
    inside = sample["image"].relative_to(sample["folder"]).as_posix()
    frame = f"#{sample['frame'] + 1}" if "frame" in sample else ""
    return f"{sample['folder'].resolve().name}/{inside}{frame}".lstrip("/")


def stems_like(wanted: str) -> Iterator[str]:
    """`wanted`, short enough to be a file's name, and then the same with a number."""
    folder, slash, file = wanted.rpartition("/")
    while len(file.encode(errors="replace")) > 230:  # leave room for a number and a suffix
        file = file[:-1]
    return (f"{folder}{slash}{file}{f'-{number}' * (number > 1)}" for number in count(1))


def _with_stems(samples: list[Sample]) -> list[Sample]:
    """Give each sample a `stem` of its own, also on a file system that ignores case."""
    shared = Counter(stem_of(sample["name"]).casefold() for sample in samples)
    taken: set[str] = set()
    for sample in (sample for sample in samples if "error" not in sample):
        stem = stem_of(sample["name"])
        wanted = sample.get("stem") or (sample["name"] if shared[stem.casefold()] > 1 else stem)
        sample["stem"] = next(stem for stem in stems_like(wanted) if stem.casefold() not in taken)
        taken.add(sample["stem"].casefold())
    return samples


def _list_input(path: Path) -> list[Sample]:
    if path.is_file():
        return [{"image": path, "name": path.name}]
    if not path.exists():
        raise InputError("no such file or folder", path)
    names = list_images(path, containers=True)
    layout = recognise([name for name in names if not is_container(Path(name))])
    if layout is None:
        return [{"image": path / name, "name": name} for name in names]
    paired = {sample["name"]: sample for sample in pair(path, names, layout, ["valid"])}
    return [paired.get(name, {"image": path / name, "name": name}) for name in names if not layout.is_drawing(name)]


def _with_valid_regions(samples: list[Sample], folder: Path) -> list[Sample]:
    masks = {stem_of(name): folder / name for name in list_images(folder)}
    samples = [sample for sample in samples if not sample["image"].resolve().is_relative_to(folder.resolve())]
    matches = [masks.get(stem_of(sample["name"])) for sample in samples]
    if not any(matches):
        raise InputError("holds no mask named like any of the photographs", folder)
    return [sample | {"valid": mask} if mask else sample for sample, mask in zip(samples, matches, strict=True)]
