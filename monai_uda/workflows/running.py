"""Running a bundle's engine, the same way from Python and from `python -m monai.bundle run`."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar

from monai.bundle import ConfigParser, ConfigWorkflow

from monai_uda.bundle import WEIGHTS, Fingerprint, check_config, take_fingerprint
from monai_uda.data import file_hash
from monai_uda.engines import choose_device, process_group
from monai_uda.errors import InputError, exit_in_one_line, unwrapped

CONFIGS = {
    "training": ["train.json"],
    "adaptation": ["adapt.json"],
    "inference": ["inference.json"],
    "evaluation": ["inference.json", "evaluate.json"],
}
Caller = TypeVar("Caller")
_ENGINES = {
    "training": "train#trainer",
    "adaptation": "train#trainer",
    "inference": "evaluator",
    "evaluation": "evaluator",
}


def run(parser: ConfigParser, job: str) -> Any:
    """Check the config, build the engine of one of the jobs in `CONFIGS`, and run it."""
    if job != "adaptation" and not parser["dataset_dir"]:
        check_config(parser, CONFIGS[job])  # a mistyped key is the likelier cause
        raise InputError("dataset_dir is not set: give the folder of images")
    with process_group(), unwrapped():
        return build(parser, job, _ENGINES[job]).run()


def build(parser: ConfigParser, job: str, key: str) -> Any:
    with unwrapped(), _unknown_arguments_refused():
        check_config(parser, CONFIGS[job])
        choose_device(parser.get_parsed_content("device"))
        return parser.get_parsed_content(key)


def launch(job: str) -> None:
    """The `run` entry of a bundle's config. Bad input ends the program in one line, as on our command line."""
    with exit_in_one_line():
        result = run(parser := _calling_parser(), job)
    if job == "adaptation":
        print(parser.get_parsed_content("guard").verdict.summary, file=sys.stderr)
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
    """The start of the SHA-256 of a bundle's `model.pt`."""
    return file_hash(Path(bundle_root, WEIGHTS))[:16]


def fingerprint(bundle_root: str) -> Fingerprint:
    """Of the config that is being run, and of its bundle's weights."""
    return take_fingerprint(_calling_parser().get(), Path(bundle_root))


def _calling_parser() -> ConfigParser:
    # MONAI gives an expression no handle on its own config. Without one, a mistyped key would pass in silence, and
    # a trained bundle could not describe its network.
    if (parser := _caller(ConfigParser)) is None:
        raise RuntimeError("only an expression in a bundle's config can call this")
    return parser


def _caller(kind: type[Caller]) -> Caller | None:
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), kind):
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


@contextmanager
def _unknown_arguments_refused() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        _, found, argument = str(error.__cause__).partition("got an unexpected keyword argument")
        if found:
            component = str(error).split("'")[1]
            raise InputError(f"unknown config key{argument} in {component}") from error
        raise
