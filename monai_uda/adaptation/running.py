"""Adapting one model or several to the same camera, with one page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from monai_uda.adaptation.verdict import Verdicts
from monai_uda.bundle import drafting
from monai_uda.data.layouts import as_paths
from monai_uda.engines.hardware import on_first_process
from monai_uda.errors import InputError
from monai_uda.report import Section, write_adaptation_page

if TYPE_CHECKING:
    from monai_uda.adaptation.adaptation import Adaptation


def run_together(adaptations: Mapping[str, "Adaptation"], output: Path) -> Verdicts:
    """Each bundle goes into the subfolder that is its key. Every model is looked at before any is trained."""
    first, *others = everyone = [*adaptations.values()]
    for adaptation in everyone:
        adaptation.read_labels(alone=not others)
    labelled = [example for adaptation in everyone for example in adaptation.labelled]
    if first.labelled_dir and not labelled:
        raise InputError("has no corrected masks", as_paths(first.labelled_dir)[0])
    photographs = first.read_photographs(labelled) or [replace(example, label=None) for example in labelled]
    for adaptation in everyone:
        adaptation.look(photographs, alone=not others)
    for adaptation in everyone:
        adaptation.improve()
    page = output.resolve().with_name(f"{output.resolve().name}-report.html")

    def write() -> None:
        sections = [Section(one.task, one.verdict, one.compare()) for one in everyone]
        with drafting(output) as draft:
            for name, adaptation in adaptations.items():
                adaptation.write(draft / name)
            write_adaptation_page(page, output.resolve().name, sections)

    on_first_process(write)
    for adaptation in everyone:
        adaptation.verdict.page = page
    return Verdicts({name: adaptation.verdict for name, adaptation in adaptations.items()})
