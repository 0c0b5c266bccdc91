"""The datastore: the photographs that `segment` would find in a folder, and their labels."""

import io
import json
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from monailabel.interfaces.datastore import Datastore

from monai_uda.apps.photographs import Photographs, digest_of, hash_of
from monai_uda.apps.replies import as_bad_request
from monai_uda.data import copy_file, write_json
from monai_uda.data.layouts import MARKER, Sample
from monai_uda.errors import InputError

WORKSPACE = "monai-uda"
_LABEL_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".png", ".xml")


class Studies(Datastore):
    """Photographs are never changed or deleted, and nor is a label.

    Args:
        on_correction: called with a sample, a final label's file and its `label_info`. It may refuse the label.
    """

    def __init__(self, folder: Path, on_correction: Callable[[Sample, Path, list], None]) -> None:
        self.folder, self.workspace, self.on_correction = folder, folder / WORKSPACE, on_correction
        self._texts = {"name": folder.name, "description": "Fundus photographs"}
        self._image_info: dict[str, dict] = defaultdict(dict)
        _make_ours(self.workspace)
        for labels in folder.glob("labels/*"):  # a copy of the folder may have lost the hidden marks
            if any(labels.rglob("*.*.json")):
                _make_ours(labels)
        self.photographs = Photographs(folder, self.workspace)

    def refresh(self) -> None:
        self.photographs.refresh()

    def sample(self, image_id: str) -> Sample | None:
        return self.photographs.find(image_id)

    def list_images(self) -> list[str]:
        return self.photographs.ids()

    def check_one_is_meant(self, name: str) -> None:
        """For QuPath's requests, which name a file without its folder."""
        if self.photographs.is_shared(name):
            raise InputError(f"several photographs are called {name!r}: open the image with Next Sample")

    @as_bad_request()
    def get_image_uri(self, image_id: str) -> str:
        if not (sample := self.sample(image_id)):
            return ""
        path = self.photographs.copy_path(sample)
        return str(path if path.exists() else self.photographs.plain_copy(sample))

    def get_image_info(self, image_id: str) -> dict[str, Any]:
        if not (sample := self.sample(image_id)):
            return {}
        path = self.photographs.copy_path(sample)  # not made yet: the random strategy asks this of every image
        return self._image_info[image_id] | {"name": path.name, "path": str(path)}

    def update_image_info(self, image_id: str, info: dict[str, Any]) -> None:
        self._image_info[image_id] |= info

    @as_bad_request()
    def add_image(self, image_id: str, image_filename: str, image_info: dict[str, Any]) -> str:
        return self.photographs.add(image_id, Path(image_filename))

    @as_bad_request()
    def remove_image(self, image_id: str) -> None:
        raise InputError("the server does not delete photographs: remove the file yourself")

    @as_bad_request()
    def save_label(self, image_id: str, label_filename: str, label_tag: str, label_info: dict[str, Any]) -> str:
        label, tag = Path(label_filename), getattr(label_tag, "value", label_tag)
        suffix = next((suffix for suffix in _LABEL_SUFFIXES if label.name.endswith(suffix)), label.suffix)
        archived = self._archive(label, suffix, image_id, label_info)  # first, so that not even a refused one is lost
        try:
            if suffix == ".xml":
                self.check_one_is_meant(image_id)
            if (
                not (sample := self.sample(image_id))
                or not re.fullmatch(r"[\w-]+", tag)
                or suffix not in _LABEL_SUFFIXES
            ):
                raise InputError(
                    f"no image {image_id!r}, or a tag that is not plain, or not {', '.join(_LABEL_SUFFIXES)}"
                )
            if tag == "final":
                self.on_correction(sample, archived, label_info.get("label_info") or [])
        except InputError as error:
            raise InputError(f"{error.reason}. It was not used, but is kept as {archived}") from error
        _make_ours(self.folder / "labels" / tag)
        path = copy_file(label, self.folder / "labels" / tag / f"{(image_id := sample['stem'])}{suffix}")
        for previous in set(self._label_files(image_id, tag)) - {path}:
            self._retire(previous, image_id)
        drawn_on = {"file_hash": hash_of(sample), "photograph": digest_of(sample)}
        _write_info(str(path), label_info | drawn_on | {"ts": int(time.time()), "name": path.name})
        return image_id

    def remove_label(self, label_id: str, label_tag: str) -> None:
        if (path := self.get_label_uri(label_id, label_tag)) and (sample := self.sample(label_id)):
            self._retire(Path(path), label_id := sample["stem"])
            if label_tag == "final":
                for folder in self.workspace.glob("corrections/*/*"):
                    (folder / f"{label_id}.png").unlink(missing_ok=True)

    def get_label_uri(self, label_id: str, label_tag: str) -> str:
        tag = getattr(label_tag, "value", label_tag)
        if tag not in self._tags() or not (sample := self.sample(label_id)):
            return ""
        return str(next((p for p in self._label_files(sample["stem"], tag) if not self._is_of_another(p, sample)), ""))

    def get_label_info(self, label_id: str, label_tag: str) -> dict[str, Any]:
        path = self.get_label_uri(label_id, label_tag)
        return _read_info(path) if path else {}

    def update_label_info(self, label_id: str, label_tag: str, info: dict[str, Any]) -> None:
        if path := self.get_label_uri(label_id, label_tag):
            _write_info(path, self.get_label_info(label_id, label_tag) | info)

    def get_labeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        folder = self.folder / "labels" / (label_tag or "final")
        names = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
        named = (id_ for id_ in self.list_images() if any(id_ + suffix in names for suffix in _LABEL_SUFFIXES))
        return [id_ for id_ in named if self.get_label_uri(id_, label_tag or "final")]

    def get_unlabeled_images(self, label_tag: str | None = None, labels: list[str] | None = None) -> list[str]:
        return sorted(set(self.list_images()) - set(self.get_labeled_images(label_tag)))

    def status(self) -> dict[str, Any]:
        tags = Counter({tag: len(self.get_labeled_images(tag)) for tag in self._tags()})
        return {"total": len(self.list_images()), "completed": tags["final"], "label_tags": dict(tags)}

    def json(self) -> dict[str, Any]:
        self.refresh()
        objects = {
            id_: {
                "image": {"info": self._image_info[id_] | {"name": sample["name"]}},
                "labels": {tag: {"info": self.get_label_info(id_, tag)} for tag in self.get_labels_by_image_id(id_)},
            }
            for id_ in self.list_images()
            if (sample := self.sample(id_))
        }
        return self._texts | {"objects": objects}

    def datalist(self) -> list[dict[str, Any]]:
        ids = self.get_labeled_images()
        return [{"image": self.get_image_uri(id_), "label": self.get_label_uri(id_, "final")} for id_ in ids]

    def get_dataset_archive(self, limit_cases: int | None) -> str:
        """Every correction, as labelled sets."""
        (self.workspace / "corrections").mkdir(exist_ok=True)
        return shutil.make_archive(str(self.workspace / "cache" / "dataset"), "zip", self.workspace / "corrections")

    # The rest of MONAI Label's interface.

    def get_image(self, image_id: str, params: Any = None) -> Any:
        return io.BytesIO(Path(path).read_bytes()) if (path := self.get_image_uri(image_id)) else None

    def get_label(self, label_id: str, label_tag: str, params: Any = None) -> Any:
        return io.BytesIO(Path(path).read_bytes()) if (path := self.get_label_uri(label_id, label_tag)) else None

    def get_labels_by_image_id(self, image_id: str) -> dict[str, str]:
        return {tag: image_id for tag in self._tags() if self.get_label_uri(image_id, tag)}

    def get_label_by_image_id(self, image_id: str, tag: str) -> str:
        return self.get_labels_by_image_id(image_id).get(tag, "")

    def name(self) -> str:
        return self._texts["name"]

    def set_name(self, name: str) -> None:
        self._texts["name"] = name

    def description(self) -> str:
        return self._texts["description"]

    def set_description(self, description: str) -> None:
        self._texts["description"] = description

    def _is_of_another(self, label: Path, sample: Sample) -> bool:
        """Whether it was drawn on an earlier photograph of this name."""
        info = _read_info(str(label))
        if "file_hash" not in info or not sample["image"].exists():
            return False
        return info["file_hash"] != hash_of(sample) and info["photograph"] != digest_of(sample)

    def _label_files(self, image_id: str, tag: str) -> list[Path]:
        paths = (self.folder / "labels" / tag / f"{image_id}{suffix}" for suffix in _LABEL_SUFFIXES)
        return [path for path in paths if path.is_file()]

    def _tags(self) -> list[str]:
        return [path.name for path in (self.folder / "labels").glob("*") if path.is_dir()]

    def _archive(self, label: Path, suffix: str, image_id: str, info: dict) -> Path:
        (self.workspace / "history").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H%M%S_"), dir=self.workspace / "history"))
        (folder / "info.json").write_text(json.dumps({"image": image_id} | info), encoding="ascii")
        return copy_file(label, folder / f"label{suffix}")

    def _retire(self, label: Path, image_id: str) -> None:
        self._archive(label, label.name[len(Path(image_id).name) :], image_id, {})
        label.unlink()


def _make_ours(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()


def _read_info(label: str) -> dict:
    return json.loads(_info_of(label).read_bytes()) if _info_of(label).exists() else {}


def _write_info(label: str, info: dict) -> None:
    write_json(_info_of(label), info)


def _info_of(label: str) -> Path:
    return Path(f"{label}.json")
