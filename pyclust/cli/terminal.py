"""Writing to the terminal, where text from files and arguments must stay text."""

import argparse
import sys
from typing import NoReturn


def printable(text: object) -> str:
    """One line, with each control character spelt out as in Python."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def complain(message: str) -> None:
    print(f"pyclust: error: {printable(message)}", file=sys.stderr)


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, like every other error."""

    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(2)
