"""Working on the next items while the caller has this one."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(function: Callable[[Item], Result], items: Iterable[Item], workers: int = 2) -> Generator[Result, None, None]:
    """`map` in threads, which work on the next items while the caller has this one, and on no more."""
    threads = ThreadPoolExecutor(workers)
    try:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(threads.submit(function, item))
            if len(started) > workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        # After an error the garbage collector may get here, in any thread, where waiting for others can deadlock.
        threads.shutdown(wait=False, cancel_futures=True)
