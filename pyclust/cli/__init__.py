"""The `pyclust` command.

Each subcommand is a module with `add_parser` and `run`. Only `run` imports the numerical libraries,
so that `--help` answers at once.
"""

import io
import os
import sys
from collections.abc import Sequence

from . import compare, fit, predict, process, reproduce, solvers, tune
from .terminal import Parser, complain, plain_warnings

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as shells report those signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if argv is None:
        process.take_over()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = _parser()
        arguments = parser.parse_args(argv)
        if arguments.version:
            from importlib import metadata  # slow to import

            print("pyclust", metadata.version("pyclust-planes"))
            return 0
        if "run" not in arguments:
            parser.print_help()
            return 0
        if argv is None:
            process.import_scikit_learn()
        with plain_warnings():
            status = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit.
        return _PIPE_CLOSED
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except ValueError as error:
        complain(str(error))
    except Exception as error:
        complain(f"{type(error).__name__}: {error}")
    return 1


def _parser() -> Parser:
    parser = Parser(
        prog="pyclust",
        description="Clustering by planes, prototypes and subspaces.",
        epilog="Try: pyclust compare iris",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in (fit, predict, compare, tune, reproduce, solvers):
        command.add_parser(commands).set_defaults(run=command.run)
    return parser
