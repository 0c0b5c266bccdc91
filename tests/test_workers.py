"""Several pictures at once, in processes or in threads."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import torch

import monai_uda
from monai_uda.engines.workers import Workers
from tests.fundus import load, read_table, retina, save

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")


@pytest.fixture
def cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def in_a_thread(work):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def test_processes_threads_and_one_core_write_the_same_study(cores, tmp_path):
    for name, pixels in {"a": retina(), "b": retina()[:, ::-1], "blank": np.zeros((99, 99), np.uint8)}.items():
        save(pixels, tmp_path / "in" / f"{name}.png")
    cores(1)
    alone = monai_uda.segment(tmp_path / "in", tmp_path / "alone")
    assert [row["status"] for row in alone] == ["ok", "ok", "blank: it shows no retina"]
    cores(3)
    assert monai_uda.segment(tmp_path / "in", tmp_path / "processes") == alone
    assert in_a_thread(lambda: monai_uda.segment(tmp_path / "in", tmp_path / "threads")) == alone
    for picture in (tmp_path / "alone").rglob("*.png"):
        for other in ("processes", "threads"):
            assert np.array_equal(load(picture), load(tmp_path / other / picture.relative_to(tmp_path / "alone")))


def test_workers_measure_corrections_as_one_core_does(cores, vessel_set, tmp_path):
    before = monai_uda.segment(vessel_set / "images", tmp_path / "1", "vessels")
    for row in before:
        save(load(mask := tmp_path / "1" / row["vessels_mask"]) * (np.arange(700) < 400), mask)
    shutil.copytree(tmp_path / "1", tmp_path / "2")
    alone, shared = (cores(count) or monai_uda.measure(tmp_path / str(count)) for count in (1, 2))
    assert shared == alone
    assert all(new["vessel_density"] < old["vessel_density"] for new, old in zip(shared, before, strict=True))


def test_workers_score_a_set_as_one_core_does(cores, vessel_set):
    scores = [cores(count) or monai_uda.evaluate("vessels", vessel_set) for count in (1, 2)]
    assert scores[1] == pytest.approx(scores[0], rel=1e-9)


def test_each_core_has_a_process_of_one_thread(cores):
    cores(3)
    seen = list(Workers(9, on_gpu=False).map(lambda n: (n, os.getpid(), torch.get_num_threads()), range(9)))
    numbers, processes, threads = zip(*seen, strict=True)
    assert (sorted(numbers), set(threads)) == ([*range(9)], {1})
    assert os.getpid() not in processes
    assert torch.get_num_threads() == 3


def test_a_gpu_is_fed_by_threads_and_little_memory_means_fewer_workers(cores, monkeypatch):
    cores(16)
    assert not Workers(99, on_gpu=True).forked
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**20, "SC_PAGE_SIZE": 2**12}.get)
    assert Workers(99, on_gpu=False).count == 3


def test_only_a_few_items_are_taken_ahead(cores):
    cores(2)
    items = iter(range(1000))
    results = Workers(1000, on_gpu=False).map(abs, items)
    next(results), results.close()
    assert next(items) == 3


def test_a_killed_worker_is_one_line_and_no_hang(cores):
    cores(2)
    with pytest.raises(OSError, match="a worker was killed"):
        list(Workers(4, on_gpu=False).map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4)))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_leaves_no_worker_and_resumes(tmp_path, stop):
    for number in range(24):
        save(retina()[number:], tmp_path / "in" / f"{number}.png", compress_level=0)
    command = [sys.executable, "-m", "monai_uda.cli", "segment", tmp_path / "in", "-o", tmp_path / "out"]
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    with psutil.Popen([*command, "--model", "disc-cup"], env=environment, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not any(tmp_path.glob("out/overlays/*.jpg")):
            time.sleep(0.02)
        workers = run.children()
        run.send_signal(stop)
        assert b"Traceback" not in run.communicate(timeout=60)[1]  # which ends once no worker holds the pipe
    assert len(workers) == 2
    assert not (tmp_path / "out/results.csv").exists()
    monai_uda.segment(tmp_path / "in", tmp_path / "out", "disc-cup")
    assert [row["status"] for row in read_table(tmp_path / "out/results.csv")] == ["ok"] * 24
