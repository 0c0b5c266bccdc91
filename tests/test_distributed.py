"""Two CPU processes under torchrun, with a training and scoring set of one image: fewer than processes."""

import json
import os
from pathlib import Path

import pytest
import torch

import monai_uda
from monai_uda.shipped import overlay_names
from tests.fundus import REFERENCE, python, read_table, write_set


@pytest.fixture(scope="module")
def output(disc_set, tmp_path_factory):
    output = tmp_path_factory.mktemp("distributed")
    source = write_set(output / "source", REFERENCE / "vessels.png", count=1)
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    script = Path(__file__).with_name("two_processes.py")
    unset = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    run = python(
        *torchrun, "--local-addr=127.0.0.1", script, source, disc_set / "images", output, timeout=400, env=unset
    )
    assert run.returncode == 0, run.stderr
    return output


@pytest.mark.parametrize("method", overlay_names("methods"))
def test_processes_see_different_patches_and_stay_in_step(output, method):
    first, second = (torch.load(output / f"{method}.{rank}.pt", "cpu", weights_only=True) for rank in (0, 1))
    assert not torch.equal(first["batch"], second["batch"])
    torch.testing.assert_close(first["state"], second["state"], atol=0, rtol=0)
    saved = torch.load(output / method / "models" / "model.pt", weights_only=True)
    torch.testing.assert_close(saved, first["state"]["network"], atol=0, rtol=0)


@pytest.mark.parametrize(("folder", "count"), [("three", 3), ("one", 1)])
def test_processes_share_a_folder_and_write_one_table(output, folder, count):
    rows = read_table(output / folder / "results.csv")
    assert [(row["image"], row["status"]) for row in rows] == [(f"patient{n}.png", "ok") for n in range(count)]
    assert all((output / folder / row["disc_cup_mask"]).is_file() for row in rows)


def test_a_process_with_no_image_to_score_holds_nobody_up(output):
    (row,) = read_table(output / "scores" / "per_image.csv")
    assert float(row["f1"]) == pytest.approx(monai_uda.evaluate("vessels", output / "source")["f1"], abs=1e-4)


def test_processes_share_the_cores_and_what_is_left_of_a_resumed_run(output):
    shares = [json.loads((output / f"share.{rank}.json").read_text()) for rank in (0, 1)]
    assert shares == [{"images": [f"patient{number}.png"], "threads": 3} for number in (0, 2)]
    assert [row["status"] for row in read_table(output / "resumed" / "results.csv")] == ["ok"] * 3
