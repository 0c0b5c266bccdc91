"""Giving each core a picture of its own."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import cv2
import torch
from threadpoolctl import threadpool_limits

from monai_uda.engines.hardware import local_world_size

_MEMORY_EACH = 1.25 * 2**30
"""Enough for an ultra-widefield image, or to decode the largest."""
_LARGE = 25_000_000
_MOST_THREADS = 4
"""More would only wait for Python's lock."""
_KEEP_MEMORY = {-1: 2**28, -3: 2**25}
"""The C library's `M_TRIM_THRESHOLD` and `M_MMAP_THRESHOLD`, in bytes."""

_work: Callable[[Any], Any]
"""In a forked process, what it does. It is inherited, as the models need not and cannot be pickled."""


class Workers:
    """As many as PyTorch has threads, which `OMP_NUM_THREADS` sets, and as there are `jobs`.

    They are processes where it is safe to fork: on Linux, from the main thread, with no GPU. Elsewhere they are
    threads, since a new process would take seconds to start and would run a user's script again.
    """

    def __init__(self, jobs: int, on_gpu: bool) -> None:
        is_main = threading.current_thread() is threading.main_thread() and not multiprocessing.current_process().daemon
        can_fork, cores = sys.platform == "linux" and is_main and not on_gpu, torch.get_num_threads()
        self.count = max(min(jobs, cores + on_gpu, _room() if can_fork else _MOST_THREADS), 1)
        self.forked = can_fork and self.count > 1
        self._alone = multiprocessing.get_context("fork").Lock() if self.forked else threading.Lock()

    def turn(self, pixels: int) -> AbstractContextManager:
        """Held for the work on a picture. The largest take turns, which bounds the memory."""
        return self._alone if pixels > _LARGE else nullcontext()

    def map(self, work: Callable[[Any], Any], items: Iterable) -> Generator[Any, None, None]:
        """The results as they come. Once it is closed, no worker is still at work."""
        if self.count == 1:
            yield from map(work, items)
            return
        with _processes(work, self.count) if self.forked else ThreadPoolExecutor(self.count) as pool:
            try:
                yield from _as_they_come(pool, _do if self.forked else work, items, self.count + 1)
            except BrokenProcessPool:
                raise OSError("a worker was killed, perhaps for lack of memory: set OMP_NUM_THREADS lower") from None
            finally:
                pool.shutdown(cancel_futures=True)


def _room() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return int(memory / _MEMORY_EACH / local_world_size())


def _as_they_come(pool: Executor, work: Callable, items: Iterable, at_once: int) -> Iterator:
    started: set[Future] = set()
    for item in items:
        started.add(pool.submit(work, item))
        if len(started) == at_once:
            done, started = wait(started, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    yield from (future.result() for future in as_completed(started))


@contextmanager
def _processes(work: Callable, count: int) -> Iterator[Executor]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # before the fork, after which OpenCV would wait for threads that are gone
    try:
        with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (work,)) as pool:
            yield pool
    finally:
        cv2.setNumThreads(threads)


def _start(work: Callable) -> None:
    global _work
    _work = work
    gc.freeze()  # or the collector would copy every page that is shared with the parent
    # Giving memory back to the system after each step, only to ask for it again, took a fourteenth of the time.
    for option, value in _KEEP_MEMORY.items():
        ctypes.CDLL(None).mallopt(option, value)
    torch.set_num_threads(1)
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops, and lets each picture end whole
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would keep the study's lock for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)
