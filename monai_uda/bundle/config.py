"""Reading a bundle's configs with their overlays, and refusing keys that nothing reads."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser
from monai.bundle.utils import merge_kv

from monai_uda.bundle.migration import migrate_config, read_stored
from monai_uda.data.configs import Overlays, read_overlays
from monai_uda.errors import InputError


def read_config(bundle: Path, names: Sequence[str], overlays: Overlays, overrides: dict[str, Any]) -> ConfigParser:
    """The bundle's own configs, then the overlays in order, then those of the overrides that are not None."""
    parser = ConfigParser({})
    own = [read_stored(bundle / "configs" / name) for name in names]
    given = {key: _plain(value) for key, value in overrides.items() if value is not None}
    for content in [*own, *read_overlays(overlays), given, {"bundle_root": _plain(bundle)}]:
        for key, value in content.items():
            try:
                merge_kv(parser, key, value)
            except (KeyError, IndexError, ValueError) as error:
                raise InputError(f"unknown config key {key!r}") from error
    return parser


def read_configs(
    bundles: Sequence[Path], names: Sequence[str], overlays: Overlays, overrides: dict[str, Any]
) -> list[ConfigParser]:
    """`read_config` for bundles that run together. A key that only some of them have, like `scale`, goes to those."""
    own_keys = [set(read_config(bundle, names, None, {}).get()) for bundle in bundles]
    parsers = [read_config(bundle, names, overlays, overrides) for bundle in bundles]
    for parser, own in zip(parsers, own_keys, strict=True):
        for key in set().union(*own_keys) - own:
            parser.get().pop(key, None)
    return parsers


def check_config(parser: ConfigParser, names: Sequence[str]) -> None:
    """Migrate an earlier version's bundle. Refuse a later one, and any key that it neither has nor refers to."""
    configs = Path(parser.get_parsed_content("bundle_root")) / "configs"
    if not (configs / "metadata.json").is_file():
        raise InputError("is not a bundle's folder: set bundle_root", configs.parent)
    migrate_config(parser.get(), configs.parent)
    parser.parse(reset=True)
    known: dict = {"_meta_": None, "engine": None}
    for name in names:
        known |= read_stored(configs / name)
    config = parser.get()
    referred_to = set(re.findall(r"[@%](\w+(?:(?:#|::)\w+)*)", json.dumps(config, default=str).replace("::", "#")))
    for key in _strangers(config, known):
        if not any(reference == key or reference.startswith(f"{key}#") for reference in referred_to):
            guess = difflib.get_close_matches(key, known, 1)
            raise InputError(f"unknown config key {key!r}" + (f": did you mean {guess[0]!r}?" if guess else ""))


def _strangers(config: dict, known: dict, prefix: str = "") -> Iterator[str]:
    """New keys, other than a component's arguments, which its own constructor checks."""
    for key, value in config.items():
        if key not in known:
            if key != "_desc_":
                yield prefix + key
        elif isinstance(value, dict) and isinstance(known[key], dict) and "_target_" not in value:
            yield from _strangers(value, known[key], f"{prefix}{key}#")


def _plain(value: Any) -> Any:
    """Paths as text that MONAI will not take for an expression, a reference or a macro."""
    if isinstance(value, Path):
        return f"./{value}" if str(value).startswith(("$", "@", "%")) else str(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
