"""`results.csv` and `report.html`, from the records of a folder of results."""

import json
import logging
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from monai_uda.data import MaskFormat, file_hash, write_atomically, write_table
from monai_uda.data.versions import migrate
from monai_uda.errors import InputError
from monai_uda.report import write_results_page
from monai_uda.results.image_files import ImageFiles, layer_names
from monai_uda.results.migration import FORMAT_VERSION, INDEX_STEPS
from monai_uda.results.records import Records
from monai_uda.results.stored_eye import StoredEye

TABLE, PAGE = "results.csv", "report.html"
_INDEX = Path(".records", "index.json")
_FIRST_COLUMNS = (
    "image",
    "status",
    "review",
    "vessels_mask",
    "disc_cup_mask",
    "vertical_cdr",
    "artery_vein_mask",
    "corrected",
)

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    """The images of the last `segment` in a folder, in order, each with the manifest's columns for it."""

    output: Path
    formats: list[MaskFormat]
    images: dict[str, dict[str, str]]
    """By stem."""

    @classmethod
    def read(cls, output: Path) -> "Summary":
        if not (output / _INDEX).is_file():
            advice = (
                "run segment on it again, which keeps corrected masks"
                if (output / TABLE).exists()
                else "give the folder that segment wrote"
            )
            raise InputError(f"has no record of a finished run in {_INDEX.parent}: {advice}", output)
        index = migrate(json.loads((output / _INDEX).read_bytes()), INDEX_STEPS, output)
        return cls(output, [MaskFormat(**mask_format) for mask_format in index["formats"]], index["images"])

    def write(self) -> list[dict]:
        """Measure again each image whose masks have changed, write the table and the page, and return the rows."""
        rows, drawn = [], []
        for stem in self.images:
            record = self._up_to_date(stem)
            rows.append(record["row"])
            drawn.append({file.split("/")[1] for file in record["files"] if file.startswith("report/")})
        ours = {*_FIRST_COLUMNS, *(column for row in rows for column in row)}
        for row, columns in zip(rows, self.images.values(), strict=True):
            row |= {f"manifest_{name}" if name in ours else name: value for name, value in columns.items()}
        self._keep_an_edited_table()
        write_table(self.output / TABLE, rows, _FIRST_COLUMNS)
        write_results_page(self.output / PAGE, rows, list(self.images), layer_names(self.formats), drawn)
        index = {"format_version": FORMAT_VERSION, "formats": [*map(asdict, self.formats)], "images": self.images}
        with write_atomically(self.output / _INDEX) as partial:
            partial.write_text(json.dumps(index | {"table": file_hash(self.output / TABLE)}), encoding="ascii")
        return rows

    def _up_to_date(self, stem: str) -> dict:
        records = Records(self.output)
        record = records.read(stem)
        if record["eye"] and (eye := StoredEye.from_json(record["eye"])).has_changed(self.output):
            files = ImageFiles(self.output, stem)
            record["row"] = eye.measure(files, self.formats, fresh={})
            record |= {"eye": eye.to_json(), "files": list(dict.fromkeys(record["files"] + files.files))}
            records.write(stem, record)
        return record

    def _keep_an_edited_table(self) -> None:
        """A grader may have typed notes into it."""
        table, index = self.output / TABLE, self.output / _INDEX
        if table.exists() and index.exists() and file_hash(table) != json.loads(index.read_bytes())["table"]:
            kept = next(path for n in count(1) if not (path := table.with_name(f"results-edited-{n}.csv")).exists())
            table.rename(kept)
            logger.warning("%s had been edited, so it is kept as %s", TABLE, kept.name)
