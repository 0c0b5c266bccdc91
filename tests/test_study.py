"""A study that arrives in batches, and whose users rerun commands, forget options and copy folders."""

import resource
import shutil
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from typer.testing import CliRunner

import monai_uda
from monai_uda import InputError, Reason
from monai_uda.cli import app
from monai_uda.results import Study
from tests import formats
from tests.fundus import load, python, retina, save
from tests.toy_study import correct, density, killed_after, picture, segment, table

WITHOUT_HIDDEN = shutil.ignore_patterns(".*")


@pytest.fixture(autouse=True)
def batches(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["march/0001.png", "march/0002.png", "april/0001.png"]):
        save(picture(number), Path(name))


@pytest.fixture
def study():
    """March, with its first image corrected."""
    correct(Path("study"), segment("march", "study")[0])
    return Path("study")


def densities(study):
    return [(row["image"], float(row["vessel_density"] or 0)) for row in table(study)]


def manifest(text, name="manifest.csv"):
    Path(name).write_text(text)
    return name


def contents(folder):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


MARCH = [("0001.png", density(0, corrected=True)), ("0002.png", density(1))]
APRIL = [("april/0001.png", density(2))]


def test_a_second_batch_joins_the_first_however_the_folders_are_named(study):
    assert [row["image"] for row in segment("april", study)] == ["april/0001.png"]
    assert densities(study) == MARCH + APRIL
    for inputs in (["april", "march"], ".", "march/0001.png", ["march", "march/0001.png"]):
        segment(inputs, study)
        assert densities(study) == MARCH + APRIL


def test_a_file_that_was_replaced_is_another_image(study):
    for number in (3, 4):
        segment(save(picture(number), Path("march/0001.png")), study)
    assert densities(study) == [*MARCH, ("march/0001.png", density(3)), ("0001.png (2)", density(4))]
    segment("march", study)
    assert len(table(study)) == 4


@pytest.mark.parametrize("new", ["march/first.png", "archive/2024/first.png", "march/first.tif"])
def test_a_correction_follows_a_rename_a_move_a_new_export_and_a_new_model(study, new):
    Path(new).parent.mkdir(parents=True, exist_ok=True)
    if new.endswith(".tif"):
        save(picture(0), Path(new)), Path("march/0001.png").unlink()
    else:
        Path("march/0001.png").rename(new)
    segment(Path(new).parent, study, weights="second")
    assert densities(study) == [(Path(new).name, MARCH[0][1]), MARCH[1]]
    assert (table(study)[0]["vessels_mask"], table(study)[0]["vessels_weights"]) == ("vessels/first.png", "second")
    assert not list(study.rglob("0001.*"))


def test_two_images_that_exchange_names_take_their_files_along(study):
    for old, new in (("0001", "x"), ("0002", "0001"), ("x", "0002")):
        Path(f"march/{old}.png").rename(f"march/{new}.png")
    segment("march", study)
    assert densities(study) == [("0002.png", MARCH[0][1]), ("0001.png", MARCH[1][1])]
    assert [row["vessels_mask"] for row in table(study)] == ["vessels/0002.png", "vessels/0001.png"]


@pytest.mark.parametrize("name", ["march/copy.png", "april/copy.bmp"])
def test_the_same_photograph_twice_is_said_to_be_a_duplicate(study, name):
    segment(save(picture(0), Path(name)).parent, study)
    first, *_, copy = table(study)
    assert (first["review"], copy["review"], copy["duplicate_of"]) == ("", Reason.DUPLICATE, "0001.png")
    assert (copy["corrected"], copy["vessel_density"]) == ("vessels", first["vessel_density"])
    monai_uda.remove(study, "0001.png", corrected_too=True)
    assert table(study)[-1]["review"] == ""


def test_one_photograph_filed_under_two_patients_keeps_both_rows():
    segment("march", "study", manifest("file,age\n0001.png,17\n"))
    segment(shutil.copytree("march", "laptop"), "study", manifest("file,age\n0001.png,71\n"))  # a slip, mended
    segment(save(picture(0), Path("may/0001.png")), "study", manifest("file,age\n0001.png,41\n"))
    found = [(row["age"], row["duplicate_of"]) for row in table(Path("study"))]
    assert found == [("71", ""), ("", ""), ("41", "0001.png")]


def test_remove_deletes_all_of_an_image_but_no_correction_unasked(study):
    segment("april", study)
    before = contents(study)
    for names, message in ((["0002.png", "0003.png"], "no image '0003.png'"), (["0001.png"], "--corrected-too")):
        with pytest.raises(InputError, match=message):
            monai_uda.remove(study, names)
    assert contents(study) == before
    assert CliRunner().invoke(app, ["remove", "study", "april/0001.png", "0002.png"]).exit_code == 0
    assert densities(study) == MARCH[:1]
    assert not any(
        word in name or word.encode() in (data or b"")
        for name, data in contents(study).items()
        for word in ("april", "0002.png")
    )
    assert (monai_uda.remove(study, "0001.png", corrected_too=True), table(study)) == (1, [])


def test_a_failed_row_stays_until_its_own_file_is_mended(study):
    Path("march/0003.png").write_bytes(b"broken"), Path("march/more.zip").write_bytes(b"PK")
    segment("march", study)
    segment(save(picture(3), Path("april/0003.png")), study)
    assert [row["status"][:10] for row in table(study)[2:]] == ["corrupt, o", "an archive", "ok"]
    segment(save(picture(4), Path("march/0003.png")), study)
    assert densities(study)[2:] == [("0003.png", density(4)), ("more.zip", 0), ("april/0003.png", density(3))]


def test_each_photograph_in_a_file_has_a_row(study):
    formats.pages(Path("april/both.tif"), picture(5), picture(6))
    for _ in range(2):
        segment("april/both.tif", study, manifest("file,age\nboth.tif,50\n"))
        assert densities(study)[2:] == [("both.tif#1", density(5)), ("both.tif#2", density(6))]
    assert [row["age"] for row in table(study)] == ["", "", "50", "50"]


def test_a_damaged_record_has_a_row_and_its_correction_is_found_again(study):
    (study / "study-records/000001.json").write_bytes(b"")
    assert "damaged" in monai_uda.measure(study)[0]["status"]
    segment("march", study)
    assert densities(study)[1:] == MARCH[::-1]


def test_a_copy_without_hidden_files_is_whole_and_is_not_taken_for_photographs(study):
    copy = shutil.copytree(study, Path("march/copy"), ignore=WITHOUT_HIDDEN)
    monai_uda.measure(copy)
    segment("march", copy)
    assert densities(copy) == MARCH


def test_a_second_command_waits_for_the_first(study):
    with ThreadPoolExecutor() as threads:
        with Study.locked(study):
            second = threads.submit(segment, "april", study)
            assert wait([second], timeout=1).not_done
            assert len(table(study)) == 2
        second.result()
    assert densities(study) == MARCH + APRIL


def test_a_forgotten_manifest_takes_no_column_away(study):
    segment("march", study, manifest("file,age,eye\n0001.png,71,left\n"))
    segment("march", study, weights="second")
    assert [(row["age"], row["eye"]) for row in table(study)] == [("71", "left"), ("", "")]


def test_a_pseudonymised_study_refuses_real_names_and_never_shows_one():
    Path("march/Smith.pdf").write_bytes(b"%PDF")
    segment("march", "study", manifest("file,Pseudonym-Nr,Name\n0001.png,P1,Smith\n0002.png,P2,Smith\n"))
    before = contents("study")
    for forgotten in (None, manifest("file,age\n0001.png,71\n")):
        with pytest.raises(InputError, match="is pseudonymised"):
            segment("march", "study", forgotten)
    assert contents("study") == before
    assert table(Path("study"))[2]["status"].startswith("a PDF")
    for name, data in before.items():
        assert not any(secret in name.encode() + (data or b"") for secret in (b"Smith", b"march", b"0001.png"))


def test_a_manifest_of_all_batches_gives_a_missing_row_only_until_the_file_comes():
    everything = manifest("file,pseudonym\nmarch/0001.png,P1\nmarch/0002.png,P2\napril/0001.png,P2\n")
    assert [row["status"][:15] for row in segment("march", "study", everything)] == ["ok", "ok", "in the manifest"]
    assert [row["status"] for row in segment("april", "study", everything)] == ["ok"]
    assert densities(Path("study")) == [("P1", density(0)), ("P2", density(1)), ("P2", density(2))]
    monai_uda.remove("study", "overlays/P2.jpg")
    assert densities(Path("study")) == [("P1", density(0)), ("P2", density(2))]


def test_a_missing_file_is_not_confused_with_another_batchs_of_that_name():
    segment("march", "study", manifest("file,age\n0001.png,71\n0003.png,72\n"))
    save(picture(3), Path("april/0003.png"))
    segment("april", "study", manifest("file,age\n0001.png,41\n0002.png,42\n0003.png,43\n0004.png,44\n"))
    segment("april", "study", manifest("file,age\n0001.png,41\n0003.png,43\n"))
    found = {row["age"]: row["status"] == "ok" for row in table(Path("study"))}
    assert found == {"71": True, "": True, "72": False, "41": True, "43": True}


def test_last_months_manifest_is_refused_for_this_months_file_of_the_same_name():
    segment("march", "study", manifest("file,pseudonym\n0001.png,P1\n0002.png,P2\n"))
    with pytest.raises(InputError, match="line 2 of the manifest describes another photograph"):
        segment("april", "study", "manifest.csv")


def test_a_mended_pseudonym_renames_the_row_and_its_files():
    segment("march", "study", manifest("file,pseudonym\n0001.png,P1\n0002.png,P2\n"))
    segment("march", "study", manifest("file,pseudonym\n0001.png,P2\n0002.png,P3\n"))
    assert densities(Path("study")) == [("P2", density(0)), ("P3", density(1))]
    assert sorted(path.name for path in Path("study/vessels").iterdir()) == ["P2.png", "P3.png"]


def test_a_run_with_fewer_models_keeps_the_other_models_columns(photograph, segmented, tmp_path):
    study = shutil.copytree(segmented[0], tmp_path / "study")
    before = table(study)
    for model, changes in (("disc-cup", {}), ("vessels", {"min_quality": 0.1}), ("artery-vein", {"min_quality": 0.1})):
        monai_uda.segment(photograph, study, model, **changes)  # with another setting it is made again
        assert table(study) == before
    (row,) = monai_uda.segment(photograph, study, "vessels", threshold=0.8)
    assert (row["vessel_density"] < segmented[1]["vessel_density"], row["avr"]) == (True, segmented[1]["avr"])


def test_models_that_are_run_one_by_one_add_up_and_keep_their_doubts(tmp_path):
    cut = save(retina()[:, 105:], tmp_path / "cut.png")
    (together,) = monai_uda.segment(cut, "together", ["vessels", "disc-cup"], save_probabilities=True)
    monai_uda.segment(cut, "apart", "disc-cup", save_probabilities=True)
    fovea = {name: pytest.approx(together[name], abs=3) for name in ("fovea_x_px", "fovea_y_px")}
    assert monai_uda.segment(cut, "apart", "vessels") == [
        together | fovea
    ]  # alone, the disc model finds its own vessels
    assert Reason.DISC_PARTLY_SEEN in together["review"]


def test_a_write_that_the_disk_cuts_short_is_an_error_and_is_done_again(photograph, segmented):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        most = (segmented[0] / segmented[1]["overlay"]).stat().st_size - 100
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    run = python("-m", "monai_uda.cli", "segment", photograph, "-o", "study", preexec_fn=limit)
    lines = [line for line in run.stderr.splitlines() if line and not line.startswith("Segmenting")]
    assert (run.returncode, len(lines), "File too large" in lines[0]) == (1, 1, True)
    assert not list(Path("study/overlays").iterdir())
    assert monai_uda.measure("study")[0]["status"].startswith("not finished")
    (row,) = monai_uda.segment(photograph, "study")
    np.testing.assert_array_equal(load(Path("study", row["overlay"])), load(segmented[0] / row["overlay"]))


class Clinic(RuleBasedStateMachine):
    """Six photographs in two folders, with three names between them and a few to spare."""

    @initialize()
    def export(self):
        self.root = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.files = {n: save(picture(n), self.root / "ab"[n % 2] / f"{n // 2}.png") for n in range(6)}
        self.study, self.entered, self.corrected, self.whole = self.root / "study", set(), set(), True
        self.segment("a", "first", None)

    @rule(
        folders=st.sampled_from(["a", "b", "ab", "ba"]),
        weights=st.sampled_from(["first", "second"]),
        kill=st.none() | st.integers(0, 40),
    )
    def segment(self, folders, weights, kill):
        numbers = {number for number, file in self.files.items() if file.parent.name in folders}
        if not numbers:
            return
        ages = "file,age\n" + "".join(f"{self.files[number]},{number}\n" for number in numbers)
        self.whole = False
        with killed_after(10_000 if kill is None else kill):
            segment([self.root / name for name in folders], self.study, manifest(ages, self.root / "m.csv"), weights)
            self.entered |= numbers
            assert numbers <= {int(row["age"]) for row in self.check() if row["status"] == "ok"}

    @precondition(lambda self: self.whole)
    @rule(pick=st.integers(0, 5))
    def correct(self, pick):
        if rows := [row for row in table(self.study) if row["status"] == "ok"]:
            correct(self.study, row := rows[pick % len(rows)])
            self.corrected.add(int(row["age"]))

    @rule(number=st.integers(0, 5), folder=st.sampled_from("ab"), name=st.integers(0, 4))
    def rename(self, number, folder, name):
        if not (new := self.root / folder / f"{name}.png").exists():
            self.files[number] = self.files[number].rename(new)

    @rule()
    def copy(self):
        self.study = shutil.copytree(self.study, Path(tempfile.mkdtemp(dir=self.root), "copy"), ignore=WITHOUT_HIDDEN)

    @rule(kill=st.none() | st.integers(0, 6))
    def measure(self, kill):
        self.whole = False
        with killed_after(10_000 if kill is None else kill):
            monai_uda.measure(self.study)
            self.check()

    def check(self):
        rows, self.whole = table(self.study), True
        numbers = [int(row["age"]) for row in rows]
        assert len(set(numbers)) == len({row["image"] for row in rows}) == len(rows)
        assert self.entered <= set(numbers)
        for number, row in zip(numbers, rows, strict=True):
            if not row["status"].startswith("not finished"):
                assert (row["status"], row["review"]) == ("ok", "")
                assert float(row["vessel_density"]) == density(number, number in self.corrected)
                assert bool(row["corrected"]) == (number in self.corrected)
                assert (self.study / row["overlay"]).is_file()
        assert not list(self.study.glob("results-edited*"))
        return rows

    def teardown(self):
        if hasattr(self, "root"):
            self.segment("ab", "first", None)


TestClinic = Clinic.TestCase
TestClinic.settings = settings(max_examples=40, stateful_step_count=20)
