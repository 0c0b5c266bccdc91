import re
from contextlib import nullcontext
from datetime import datetime

import openpyxl
import pytest

from monai_uda import InputError
from monai_uda.data import list_inputs, write_table
from tests.fundus import read_table
from tests.test_layouts import touch

CLEAN = "file,pseudonym,site\nMüller.jpg,007,Zürich\nb/eye.png,P2,Bern\nc/eye.png,P2,\n"


def apply(folder, content):
    touch(folder / "in", "a/Müller.jpg", "b/eye.png", "c/eye.png")
    (folder / "manifest.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list_inputs(folder / "in", manifest=folder / "manifest.csv")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Glaucoma study,,\n,,\n" + CLEAN + ",,\n\n",
        CLEAN.replace("\n", ",,\n").replace(",", " , "),
        CLEAN.replace("file,pseudonym", '"File Name","Pseudonym"').replace("b/eye.png", "C:\\Exports\\B\\EYE.PNG"),
        CLEAN.replace("Müller.jpg", "Mu\u0308ller"),
        CLEAN.replace("\n", "\r").replace("b/eye.png", "..\\in\\b\\eye.png").replace("Bern", '"Bern" '),
        *(CLEAN.replace("pseudonym", name) for name in ("Pseudonym code", "Pseudonym-Nr.", "PSEUDONYMS", "pseudo_id")),
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, content):
    found = [(s["image"].parent.name, s["name"], s["stem"], s["columns"]) for s in apply(tmp_path, content)]
    sites = [{"site": site} for site in ("Zürich", "Bern", "")]
    assert found == [("a", "007", "007", sites[0]), ("b", "P2", "P2", sites[1]), ("c", "P2", "P2-2", sites[2])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("b/eye", "eye"), "line 3: 'eye.png' fits several files"),
        (CLEAN + "c/eye.png,P3,\n", "line 5: 'c/eye.png' is listed twice"),
        (CLEAN.replace("007", ""), "line 2 has no pseudonym"),
        (CLEAN.replace("c/eye.png,P2,\n", ""), "no pseudonym to 1 of the images, first c/eye.png"),
        (CLEAN.replace("Bern", "Bern, CH"), "line 3 has more cells"),
        *(
            (CLEAN.replace("pseudonym", name), f"call the column '{name}' pseudonym")
            for name in ("Psuedonym", "Pseudonyme", "Pseudonym (new)", "Anonymised ID", "anon_id", "Alias", "Seudónimo")
        ),
        (CLEAN.replace("pseudonym,site", "pseudonym id,pseudonym nr"), "two columns named 'pseudonym'"),
        (CLEAN.replace("Zürich", '"Zürich'), "line 2 has a quote that is not closed"),
        (CLEAN.replace("Zürich", '"Zürich').replace("Bern", '"Bern"'), "line 2 has a quote"),
        (CLEAN.replace("Zürich", '"Zürich').replace("Bern", 'Bern"'), "line 2 has a quote"),
        (CLEAN.removesuffix("\n") + '"Basel', "line 4 has a quote"),
        (CLEAN.replace("file", "photo"), "no header with a column named file"),
        (b"PK\x03\x04\x14\0\0\0\x08\0\x81\x8d", "save it as"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        apply(tmp_path, content)


def test_a_note_of_several_lines_and_an_eye_disease_are_ordinary_columns(tmp_path):
    first, *_ = apply(tmp_path, 'file,pseudophakia,Pseudo-drusen\nMüller.jpg,"left,\nsince 2019",no\n')
    assert (first["name"], first["columns"]) == (
        "a/Müller.jpg",
        {"pseudophakia": "left,\nsince 2019", "Pseudo-drusen": "no"},
    )


def test_columns_of_real_names_stay_out_of_a_pseudonymised_study(tmp_path):
    rows = "Müller.jpg,P1,Anna,D:/a/Müller.jpg,müller,61\nb/eye.png,P2,Ben,,,62\nc/eye.png,P3,Cem,,,63\n"
    assert apply(tmp_path, "file,pseudonym,First name,original,patient,age\n" + rows)[0]["columns"] == {"age": "61"}


@pytest.mark.parametrize(
    ("inputs", "written", "found"),
    [
        ("people", [r"D:\people\Moreau\L.png", r"D:\people\Lind\R.png"], [None, "R"]),
        ("people", [r"D:\L.png", r"\\server\people\Lind\R.png", "Moreau/L.png"], [None, "R", None]),
        ("people", [r"D:\exports\Lind\L.png", r"D:\exports\Moreau\R.png"], ["L", None]),
        ("people/Lind", [r"D:\x\Moreau\L.png", r"E:\y\Lind\R.png"], [None, "R"]),
        ("people/Lind", [r"D:\people\Moreau\L.png"], []),
        ("people/Lind", [r"D:\exports\L.png", r"D:\exports\R.png"], ["L", "R"]),
    ],
)
def test_a_path_whose_folders_contradict_the_files_is_no_match(tmp_path, inputs, written, found):
    touch(tmp_path, "people/Lind/L.png", "people/Lind/R.png")
    (tmp_path / "m.csv").write_text("file,row\n" + "".join(f"{path},{n}\n" for n, path in enumerate(written)))
    with nullcontext() if found else pytest.raises(InputError, match="none of its files"):
        samples = [s for s in list_inputs(tmp_path / inputs, manifest=tmp_path / "m.csv") if "columns" in s]
        samples.sort(key=lambda sample: sample["columns"]["row"])
        assert [None if "error" in sample else sample["image"].stem for sample in samples] == found


def test_an_excel_workbook_reads_as_it_is_shown(tmp_path):
    touch(tmp_path / "in", "0001.png", "b.png")
    book, path = openpyxl.Workbook(), tmp_path / "manifest.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Images")
    for row in (["Glaucoma study"], [], ["File", "Pseudonym", "age", "seen", "iop"]):
        sheet.append(row)
    sheet.append([1, 7, 61.0, datetime(2024, 3, 1), 0.1 + 0.2]), sheet.append([" b.png", None, None, "unknown"])
    sheet["A4"].number_format, sheet["B4"].number_format, sheet["XFD90000"].number_format = "0000", "000", "0.0"
    sheet.merge_cells("B4:B5")
    book.save(path)
    assert [(s["image"].name, s["name"], s["columns"]) for s in list_inputs(tmp_path / "in", manifest=path)] == [
        ("0001.png", "007", {"age": "61", "seen": "2024-03-01", "iop": "0.3"}),
        ("b.png", "007", {"age": "", "seen": "unknown", "iop": ""}),
    ]
    book.active.append(["file", "age"]), book.save(path)
    with pytest.raises(InputError, match=r"several sheets \(Sheet, Images\)"):
        list_inputs(tmp_path / "in", manifest=path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="not an Excel workbook that can be read"):
        list_inputs(tmp_path / "in", manifest=path)


def test_a_pseudonym_cannot_lead_out_of_the_results(tmp_path):
    assert apply(tmp_path, CLEAN.replace("007", "../../x"))[0]["stem"] == "_._.._x"


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "table.csv", [{"a": "=SUM(A1).png", "b": "-1.25", "c": -0.5, "d": 'x,"y"', "e": "-2+3"}])
    assert read_table(tmp_path / "table.csv") == [
        {"a": "'=SUM(A1).png", "b": "-1.25", "c": "-0.5", "d": 'x,"y"', "e": "'-2+3"}
    ]
