"""The table in docs/performance.md. Each row starts with the name of its suite."""

from pathlib import Path

from .case import Measurement

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADER = (
    "| Suite | Feature | Input | Ours | Fastest peer | Its time | Ratio | Target | Our memory |\n"
    "|---|---|---|--:|---|--:|--:|--:|--:|"
)


def make_row(suite: str, result: Measurement) -> str:
    case, ratio, peer = result.case, result.peer_seconds / result.seconds, result.peer
    if case.work:
        peer += f", {case.work[0] / result.peer_seconds:.0f} {case.work[1]}/s"
    cells = [
        suite,
        case.feature,
        case.input,
        _duration(result.seconds),
        peer,
        _duration(result.peer_seconds),
        f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×",
        "" if case.target is None else f"{case.target:g}×" + " (missed)" * (ratio < case.target),
        f"{result.peak_bytes / 1e6:,.1f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def read_rows(page: Path = PAGE) -> dict[str, list[str]]:
    """The rows of each suite, in the page's order."""
    rows: dict[str, list[str]] = {}
    for row in _parts(page)[1].splitlines():
        rows.setdefault(row.split()[1], []).append(row)
    return rows


def write_rows(suite: str, rows: list[str], page: Path = PAGE) -> None:
    """Replace one suite's rows. Those of a new suite go last."""
    before, _, after = _parts(page)
    lines = [row for each in (read_rows(page) | {suite: rows}).values() for row in each]
    page.write_text(before + "\n".join([HEADER, *lines]) + after, "utf-8")


def _parts(page: Path) -> tuple[str, str, str]:
    """The text before the header, the rows, and the text after them."""
    before, rest = page.read_text("utf-8").split(HEADER)
    rows = rest.partition("\n\n")[0].rstrip("\n")
    return before, rows.lstrip("\n"), rest[len(rows) :]


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 0.9995 else ("ms", 1e-3)
    return f"{seconds / size:.3g} {unit}"
