"""From a folder of results that an earlier release wrote to today's format. Nothing is rewritten until it is used."""

from collections.abc import Callable

_REASONS_1 = {
    "may not be a fundus photograph": "MAYBE_NO_RETINA",
    "a grey image has no artery and vein result": "GREY",
    "poor image quality (blurred, hazy or dark)": "POOR_QUALITY",
    "poor disc quality (blurred, hazy or dark)": "POOR_DISC_QUALITY",
    "its corrected mask was drawn on another photograph of this name": "DRAWN_ON_ANOTHER",
    "the manifest's eye is neither right nor left": "MANIFEST_EYE",
    "the manifest's um_per_px is not a positive number": "MANIFEST_SPACING",
}


def _record_1_to_2(record: dict) -> dict:
    """Version 1 stored reasons as sentences, and found the fovea anew at each measuring, so only its row has it."""
    if not (case := record.pop("case")):
        return record | {"eye": None}
    row, setting, columns = record["row"], case.pop("setting"), case["columns"]
    header, reasons = setting["header"], [_REASONS_1[sentence] for sentence in case.pop("review")]
    disc = [row.get(f"disc_{name}_px") for name in ("x", "y", "diameter")]
    fovea = [row.get(f"fovea_{axis}_px") for axis in "xy"]
    seen = next((eye for eye in ("left", "right") if f"looks like a {eye} one" in row["review"]), row.get("eye"))
    findings = {
        "span": setting["span"],
        "wide_field": setting["wide"],
        "image_kind": "grey" if "GREY" in reasons else None,
        **{name: columns.pop(name, None) for name in ("quality", "disc_quality", "scale")},
        "landmarks": [None if None in disc else disc, None if None in fovea else fovea, seen],
        "header": header | {"problems": [_REASONS_1[sentence] for sentence in header["problems"]]},
        "reasons": reasons,
        "min_diameter": setting["min_diameter"],
        "weights": {
            name.removesuffix("_weights"): columns.pop(name) for name in [*columns] if name.endswith("_weights")
        },
    }
    return record | {"eye": case | {"findings": findings}}


RECORD_STEPS: list[Callable[[dict], dict]] = [_record_1_to_2]
INDEX_STEPS: list[Callable[[dict], dict]] = [dict]
FORMAT_VERSION = len(RECORD_STEPS) + 1
