"""Opening what an earlier release stored."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from monai_uda.errors import InputError


def read_json(path: Path) -> dict:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError("is damaged: put back a copy of it", path) from error


def stored_version(content: dict, current: int, path: Path) -> int:
    """The content's `format_version`, which the first release left out of some files. A later one is refused."""
    version = content.get("format_version", 1)
    if not isinstance(version, int) or not 1 <= version <= current:
        raise InputError("was written by a later version of monai-uda: upgrade it", path)
    return version


def migrate(content: dict, steps: Sequence[Callable[[dict], dict]], path: Path) -> dict:
    """`content` in today's format. `steps[0]` takes version 1 to 2, and so on.

    >>> migrate({"size": 3}, [lambda old: {"width": old["size"]}], Path("stored.json"))
    {'width': 3, 'format_version': 2}
    """
    for step in steps[stored_version(content, len(steps) + 1, path) - 1 :]:
        content = step(content)
    return content | {"format_version": len(steps) + 1}
