import shutil

from tests.fundus import python


def test_help_does_not_wait_for_monai():
    run = python("-X", "importtime", "-m", "monai_uda.cli", "train", "--help")
    assert "--source" in run.stdout
    assert not {"torch", "monai", "numpy"} & {line.split("|")[-1].strip() for line in run.stderr.splitlines()}


def test_segment_exits_with_0_or_1_or_2(command, photograph, tmp_path):
    shutil.copy(photograph, tmp_path)
    arguments = ["-o", tmp_path / "out", "--model", "disc-cup"]
    status, printed, _ = command("segment", tmp_path, *arguments)
    assert status == 0
    assert str(tmp_path / "out" / "results.csv") in printed
    (tmp_path / "[bold]bad.jpg").touch()
    status, printed, _ = command("segment", tmp_path, *arguments)
    assert status == 1
    assert "[bold]bad.jpg: corrupt" in printed
    assert command("segment", tmp_path / "no", *arguments) == (
        2,
        "",
        f"error: {tmp_path / 'no'}: no such file or folder\n",
    )


def test_train_takes_several_sources_after_one_flag_and_evaluate_scores_the_result(command, disc_set, tmp_path):
    second = shutil.copytree(disc_set, tmp_path / "second")
    arguments = ["--source", disc_set, second, "-o", tmp_path / "bundle", "--epochs", 1, "--epoch-length", 1]
    assert command("train", "disc-cup", *arguments)[0] == 0
    assert (tmp_path / "bundle" / "docs" / "README.md").read_text().count("unnamed, 3 images") == 2
    status, printed, _ = command("evaluate", tmp_path / "bundle", disc_set)
    assert status == 0
    assert "cup_dice" in printed
