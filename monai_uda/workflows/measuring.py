"""Measuring again, after masks were corrected."""

from pathlib import Path

from monai_uda.results import Summary


def measure(output: str | Path) -> list[dict]:
    """Rewrite the table, the report and the overlays in a folder that `segment` wrote, and return the rows.

    It needs neither the photographs nor the models. A row's `corrected` names the masks that differ from the model's.
    A mask that cannot be used is named in its row's `status`, and no other row changes.
    """
    return Summary.read(Path(output)).write()
