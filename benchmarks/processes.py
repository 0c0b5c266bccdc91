"""What a command costs, with all of its workers."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

HERE = Path(__file__).resolve().parents[1]
CLI = "-m", "monai_uda.cli"


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mebibytes:,.0f} MiB"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def start_python(*arguments: object, checkout: Path = HERE, **options: Any) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=checkout, env=environment, text=True, **options)


def cost_of(*arguments: object, checkout: Path = HERE, watch_workers: bool = True) -> Cost:
    """Of Python with these arguments. Memory that workers share counts once. Watching them slows them a little."""
    start, peak = time.perf_counter(), 0
    pid = start_python(*arguments, checkout=checkout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(os.wait4, pid, 0)
        while not wait([ended], 0.1 if watch_workers else None).done:
            with suppress(psutil.Error):
                if workers := (parent := psutil.Process(pid)).children(recursive=True):
                    peak = max(peak, sum(each.memory_full_info().pss for each in (parent, *workers)))
    _, status, usage = ended.result()
    if status:
        raise RuntimeError(f"failed in {checkout}: python {' '.join(map(str, arguments))}")
    return Cost(time.perf_counter() - start, max(peak / 2**20, usage.ru_maxrss / 2**10))
