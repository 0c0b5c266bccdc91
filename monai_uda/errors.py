"""Failures that a user can mend. Each is one line, shown without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from monai_uda.reasons import Reason


class InputError(Exception):
    """A file, folder or setting cannot be used. `reason` says why without naming the file."""

    def __init__(self, reason: str, path: str | Path | None = None) -> None:
        self.reason, self.path = reason, path
        super().__init__(reason if path is None else f"{path}: {reason}")


class NotApplicable(InputError):
    """A sound photograph that one model has no answer for. Other models still give theirs."""

    reason: Reason


class TrainingDiverged(Exception):
    """A loss stopped being a finite number."""


def innermost(error: BaseException) -> BaseException:
    """What is inside the layers of RuntimeError that MONAI's configs and `Compose` put around an error."""
    while isinstance(error, RuntimeError) and error.__cause__:
        error = error.__cause__
    return error


@contextmanager
def unwrapped() -> Iterator[None]:
    """Re-raise our own errors without MONAI's layers."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(cause := innermost(error), InputError | TrainingDiverged | OSError):
            raise cause from None
        raise


@contextmanager
def naming_file(path: str | Path | None) -> Iterator[None]:
    """Name this file in any `InputError` that names none: transforms see pixels, and not where they came from."""
    try:
        with unwrapped():
            yield
    except InputError as error:
        raise type(error)(error.reason, error.path or path) from error.__cause__


@contextmanager
def exit_in_one_line() -> Iterator[None]:
    """End the program with one line and its documented status: 2 if it could not start, 1 if it failed on the way."""
    try:
        yield
    except (InputError, TrainingDiverged, OSError) as error:
        print("error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
