"""Writes the three bundles' configs, and their copies of shared files: `python -m bundle_source.build`.

A job's config is its section of `shared.json`, with the model's section as an overlay, and then each of the `parts`
that it refers to or keeps `for_recipes`. A null in one of the shared lists is the model's to fill. A bundle's
metadata, model card and own weights are edited in place.
"""

import json
import re
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser
from monai.bundle.utils import merge_kv

from monai_uda.data.configs import read_file
from monai_uda.shipped import MODELS, find_bundle, find_method

SOURCE = Path(__file__).parent
_HELPERS = {"survey": "survey.pt", "vessels": "model.pt"}
"""The networks that the other bundles copy from the vessel bundle."""


def files_of(model: str) -> dict[Path, bytes]:
    shared, own, bundle = read_file(SOURCE / "shared.json"), read_file(SOURCE / f"{model}.json"), find_bundle(model)
    parts = shared["parts"] | own["parts"] | {"paper_method": read_file(find_method(own["paper_method"]))["method"]}
    copies = {"LICENSE": SOURCE.parent / "LICENSE"}
    copies |= {f"configs/{name}": SOURCE / name for name in ("logging.conf", "multi_gpu_train.json")}
    files = {}
    for job in ("inference", "evaluate", "train", "adapt"):
        parser = ConfigParser(shared[job])
        for key, value in own[job].items():
            merge_kv(parser, key, value)
        config = parser.get()
        config |= {key: parts[key] for key in own.get("for_recipes", {}).get(job, [])}
        while missing := [k for k in re.findall(r"@(\w+)", json.dumps(config)) if k in parts and k not in config]:
            config[missing[0]] = parts[missing[0]]
        if model != "vessels":
            vessels = find_bundle("vessels") / "models"
            copies |= {f"models/{key}.pt": vessels / name for key, name in _HELPERS.items() if key in config}
        for key in filter(config.get, ("engine", config["run"].removeprefix("%"), "run")):  # these read best at the end
            config[key] = config.pop(key)
        files[bundle / "configs" / f"{job}.json"] = f"{laid_out(config)}\n".encode()
    return files | {bundle / name: path.read_bytes() for name, path in copies.items()}


def laid_out(value: Any, indent: int = 0, used: int = 0) -> str:
    """JSON with each value on one line, where it fits."""
    text = json.dumps(value)
    if used + len(text) < 120 or not isinstance(value, dict | list):
        return text
    pad, is_dict = " " * (indent + 2), isinstance(value, dict)
    starts = [f"{pad}{json.dumps(key)}: " if is_dict else pad for key in value]
    items = value.values() if isinstance(value, dict) else value
    lines = ",\n".join(
        start + laid_out(item, indent + 2, len(start)) for start, item in zip(starts, items, strict=True)
    )
    return f"{text[0]}\n{lines}\n{' ' * indent}{text[-1]}"


if __name__ == "__main__":
    for name in MODELS:
        for path, content in files_of(name).items():
            path.write_bytes(content)
