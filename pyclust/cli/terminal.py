"""Writing to the terminal, where text from files and arguments must stay text."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


def printable(text: object) -> str:
    """One line, with each control character spelt out as in Python."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def complain(message: str) -> None:
    print(f"pyclust: error: {_one_line(message)}", file=sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Each distinct warning becomes one line on standard error, with no source code in it."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        print(f"pyclust: warning: {_one_line(message)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.filterwarnings("once", category=UserWarning)
        warnings.showwarning = show
        yield


def _one_line(message: object) -> str:
    return printable(str(message).strip().replace("\n", " "))


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, like every other error."""

    def error(self, message: str) -> NoReturn:
        if message.endswith("required: DATA"):
            message += "; put it before any option that takes a list"
        complain(f"{message} (see {self.prog} --help)")
        self.exit(2)
