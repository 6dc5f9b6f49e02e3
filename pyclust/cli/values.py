"""Turns the words of a command line into names, numbers, kernels and ranges."""

import argparse
import ast
import re
from typing import Any

_KERNELS = {name.lower(): name for name in ("RBF", "Laplacian", "Linear", "Polynomial", "Sigmoid")}
_OWN = re.compile(r"([^(]+:\w+)(\(.*\))?")
_MOST_IN_RANGE = 10_000
_RANGE = re.compile(r"(?:(\d+)\^)?(-?\d+)(?:\.\.(?:(\d+)\^)?(-?\d+))?")
_OUTER_COMMA = re.compile(r",(?![^(\[]*[)\]])(?![^()]*\))")


def parse_part(text: str) -> Any:
    """A kernel, start or back end: one of the library's in any letter case, or the user's own."""
    value = parse_own(text) if _OWN.fullmatch(text) else parse_value(text)
    return value.lower().replace("kmeans", "k-means") if isinstance(value, str) else value


def parse_own(text: str) -> Any:
    """An object for `module:Class` or `file.py:Class(0.5)`. Other text stays as it is."""
    from ..workbench.methods import import_class

    if not (own := _OWN.fullmatch(text)):
        return text
    try:
        return _called(import_class(own[1]), ast.parse(f"_{own[2] or '()'}", mode="eval").body)
    except (ValueError, TypeError, SyntaxError, AttributeError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_value(text: str) -> Any:
    """A Python literal (true, false and none in any case), a power, a kernel, or else text."""
    if any(f"{name}(" in text.lower() for name in _KERNELS):
        try:
            return _kernel(ast.parse(text, mode="eval").body)
        except (ValueError, TypeError, SyntaxError, AttributeError) as error:
            message = f"{text!r} is not a kernel such as 0.6*RBF(1)+Linear(): {error}"
            raise argparse.ArgumentTypeError(message) from None
    if power := re.fullmatch(r"(\d{1,3})\^(-?\d\d?)", text):
        return float(power[1]) ** int(power[2]) if int(power[1]) else text
    is_keyword = text.lower() in ("true", "false", "none")
    try:
        return ast.literal_eval(text.capitalize() if is_keyword else text)
    except (ValueError, TypeError, SyntaxError):
        return text


def _kernel(node: ast.expr) -> Any:
    from .. import kernels

    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _kernel(left) + _kernel(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _kernel(left) * _kernel(right)
        case ast.Call(ast.Name(name)) if name.lower() in _KERNELS:
            return _called(getattr(kernels, _KERNELS[name.lower()]), node)
    return ast.literal_eval(node)


def _called(kind: type, call: Any) -> Any:
    """With the arguments of `call`, which must be literals."""
    named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    return kind(*map(ast.literal_eval, call.args), **named)


def parse_setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as c=0.5, not {text!r}")
    return name, parse_value(value)


def parse_names(words: list[str] | None) -> list[str] | None:
    """Names that were separated by commas or spaces.

    >>> parse_names(["osqp,mine.py:Mine(1, 2)", "native"])
    ['osqp', 'mine.py:Mine(1, 2)', 'native']
    """
    return None if words is None else re.findall(r"(?:\([^)]*\)|[^,\s])+", " ".join(words))


def parse_values(text: str) -> list[Any]:
    """Values separated by commas, each of which may be a range or a power.

    >>> parse_values("2..4, 2^-1..2^1, 10^-2, rbf, RBF(1, columns=[0, 1])")
    [2, 3, 4, 0.5, 1, 2, 0.01, 'rbf', RBF(sigma=1.0, columns=[0, 1])]
    """
    words = [word.strip() for word in _OUTER_COMMA.split(text)]
    if not all(words):
        raise argparse.ArgumentTypeError(f"a value is missing in {text!r}")
    return [value for word in words for value in _expanded(word)]


def _expanded(word: str) -> list[Any]:
    match = _RANGE.fullmatch(word)
    if match is None and ".." not in word:
        return [parse_value(word)]
    if match is not None:
        base, first, last_base, last = match.groups()
        steps = range(int(first), int(last or first) + 1)
        is_sane = not steps[_MOST_IN_RANGE:] and (last is None or last_base == base)
        if steps and is_sane and base is None:
            return list(steps)
        if steps and is_sane and 1 < int(base) <= 100 and max(-steps[0], steps[-1]) <= 100:
            return [int(base) ** exponent for exponent in steps]
    raise argparse.ArgumentTypeError(
        f"{word!r} is no rising range of at most {_MOST_IN_RANGE:,} values, such as 1..5 or "
        "2^-5..2^5"
    )


def parse_axis(text: str) -> tuple[str, list[Any]]:
    name, _, listed = (part.strip() for part in text.partition("="))
    if text.lower() == "auto":
        return "auto", []
    if not name or not listed:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUES, such as c=0.1,1, not {text!r}")
    return name, parse_values(listed)
