"""The photographs that `segment` was given, each with a name for its row and a stem for its files."""

from collections import Counter
from itertools import count
from pathlib import Path

from monai_uda.data.layouts import Folders, Sample, as_paths, list_images, pair, recognise
from monai_uda.data.manifest import apply_manifest
from monai_uda.data.file_kinds import stem_of
from monai_uda.errors import InputError


def list_inputs(
    inputs: Folders | None, valid_dir: str | Path | None = None, manifest: str | Path | None = None
) -> list[Sample]:
    """A sample for each file, and for each photograph under each folder.

    `valid_dir` holds the user's own valid-region masks, named like the photographs. For `manifest`, see
    `apply_manifest`.
    """
    paths = list(dict.fromkeys(as_paths(inputs)))
    if not paths:
        return []
    found = [(path, sample) for path in paths for sample in _list_input(path)]
    if valid_dir:
        found = _with_valid_regions(found, Path(valid_dir))
    if not found:
        raise InputError("holds no images", paths[0])
    names = Counter(sample["name"] for _, sample in found)
    for path, sample in found:
        if names[sample["name"]] > 1:
            sample["name"] = f"{(path if path.is_dir() else path.parent).resolve().name}/{sample['name']}"
    samples = [sample for _, sample in found]
    return _with_stems(apply_manifest(samples, Path(manifest)) if manifest else samples)


def _with_stems(samples: list[Sample]) -> list[Sample]:
    """Give each sample a `stem` of its own, also on a file system that ignores case."""
    shared = Counter(stem_of(sample["name"]).casefold() for sample in samples)
    taken: set[str] = set()
    for sample in samples:
        stem = stem_of(sample["name"])
        wanted = sample.get("stem") or (sample["name"] if shared[stem.casefold()] > 1 else stem)
        folder, slash, file = wanted.rpartition("/")
        while len(file.encode(errors="replace")) > 230:  # leave room for a number and a suffix
            file = file[:-1]
        wanted = folder + slash + file
        numbered = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        sample["stem"] = next(stem for stem in numbered if stem.casefold() not in taken)
        taken.add(sample["stem"].casefold())
    return samples


def _list_input(path: Path) -> list[Sample]:
    if path.is_file():
        return [{"image": path, "name": path.name}]
    if not path.exists():
        raise InputError("no such file or folder", path)
    names = list_images(path)
    layout = recognise(names)
    if layout is None:
        return [{"image": path / name, "name": name} for name in names]
    paired = {sample["name"]: sample for sample in pair(path, names, layout, ["valid"])}
    return [paired.get(name, {"image": path / name, "name": name}) for name in names if not layout.is_drawing(name)]


def _with_valid_regions(found: list[tuple[Path, Sample]], folder: Path) -> list[tuple[Path, Sample]]:
    masks = {stem_of(name): folder / name for name in list_images(folder)}
    found = [(path, sample) for path, sample in found if not sample["image"].resolve().is_relative_to(folder.resolve())]
    matches = [masks.get(stem_of(sample["name"])) for _, sample in found]
    if not any(matches):
        raise InputError("holds no mask named like any of the photographs", folder)
    return [(path, s | {"valid": mask} if mask else s) for (path, s), mask in zip(found, matches, strict=True)]
