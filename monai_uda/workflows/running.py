"""Running a bundle's engine, the same way from Python and from `python -m monai.bundle run`."""

import hashlib
import inspect
import json
import sys
from copy import deepcopy
from pathlib import Path
from pydoc import locate
from typing import Any, TypeVar

from monai.bundle import ConfigComponent, ConfigParser, ConfigWorkflow

from monai_uda.bundle import WEIGHTS, Fingerprint, check_config, read_habit, take_fingerprint
from monai_uda.data import file_hash
from monai_uda.engines import choose_device, process_group
from monai_uda.errors import InputError, exit_in_one_line, innermost, unwrapped
from monai_uda.methods import Method

CONFIGS = {
    "training": ["train.json"],
    "adaptation": ["adapt.json"],
    "inference": ["inference.json"],
    "evaluation": ["inference.json", "evaluate.json"],
}
Caller = TypeVar("Caller")


def run(parser: ConfigParser, job: str) -> Any:
    """Check the config, and run the `engine` that it names for one of the jobs in `CONFIGS`."""
    if job != "adaptation" and not parser["dataset_dir"]:
        check_config(parser, CONFIGS[job])  # a mistyped key is the likelier cause
        raise InputError("dataset_dir is not set: give the folder of images")
    with process_group(), unwrapped():
        return build(parser, job, "engine").run()


def build(parser: ConfigParser, job: str, key: str) -> Any:
    try:
        with unwrapped():
            check_config(parser, CONFIGS[job])
            choose_device(parser.get_parsed_content("device"))
            if job == "training":
                _give_network_its_norm(parser)
            return parser.get_parsed_content(key)
    except RuntimeError as error:
        if isinstance(cause := innermost(error), TypeError):  # an argument that is mistyped or missing
            raise InputError(f"a part of the config cannot be built: {cause}") from error
        raise


def _give_network_its_norm(parser: ConfigParser) -> None:
    """A method that brings a normalisation of its own needs no `"norm": "@norm"` in a stock network's definition."""
    definition = parser["network_def"]
    if not isinstance(definition, dict) or "norm" in definition or parser.get_parsed_content("norm") == Method.norm:
        return
    target = ConfigComponent(definition).resolve_module_name()
    if (network := locate(target)) and "norm" in inspect.signature(network).parameters:  # type: ignore[arg-type]
        parser["network_def#norm"] = "@norm"
        parser.parse(reset=True)


def launch(job: str) -> None:
    """The `run` entry of a bundle's config. It runs the config's `engine`, and ends in one line on bad input."""
    with exit_in_one_line():
        result = run(_calling_parser(), job)
    if job == "adaptation":
        print(result.summary, file=sys.stderr)
    if job == "inference" and any(row["status"] != "ok" for row in result):
        sys.exit(1)


def own_folder() -> str:
    """The default `bundle_root`: the folder of the config that MONAI was given, and not the working directory."""
    workflow = _caller(ConfigWorkflow)
    return str(workflow.config_root_path.absolute().parent) if workflow else "."


def running_config() -> dict:
    """The config that is being run, as written, with its overlays and overrides."""
    return deepcopy(_calling_parser().get())


def hash_weights(bundle_root: str) -> str:
    """The start of the SHA-256 of a bundle's `model.pt`. A fitted habit changes the masks, and so changes this too."""
    digest = file_hash(Path(bundle_root, WEIGHTS))
    if habit := read_habit(Path(bundle_root)):
        digest = hashlib.sha256(json.dumps([digest, habit], sort_keys=True).encode()).hexdigest()
    return digest[:16]


def fingerprint(bundle_root: str) -> Fingerprint:
    """Of the config that is being run, and of its bundle's weights."""
    return take_fingerprint(_calling_parser().get(), Path(bundle_root))


def _calling_parser() -> ConfigParser:
    # MONAI's runner gives a config no handle on itself: references and macros yield built objects. Without one, a
    # mistyped key would pass in silence, a trained bundle could not describe its network, and a stored bundle, whose
    # `run` entry has only a job's name, could be neither migrated nor run.
    if (parser := _caller(ConfigParser)) is None:
        raise RuntimeError("only an expression in a bundle's config can call this")
    return parser


def _caller(kind: type[Caller]) -> Caller | None:
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), kind):
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None
