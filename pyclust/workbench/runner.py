"""Runs a study's jobs through joblib, with a progress bar and a checkpoint."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib
from tqdm import tqdm

from .._core.threads import resolve_jobs
from ..storage.atomic import FilePath
from .checkpoint import Checkpoint, fingerprint

Record = dict[str, Any]


def failure(error: Exception) -> Record:
    return {"error": f"{type(error).__name__}: {error}"}


@dataclass(frozen=True)
class Runner:
    """`n_jobs=None` is one job at a time, unless `joblib.parallel_config` says otherwise."""

    n_jobs: int | None = None
    checkpoint: FilePath | None = None
    verbose: int = 0

    def __post_init__(self) -> None:
        resolve_jobs(self.n_jobs)

    @property
    def n_workers(self) -> int:
        return joblib.effective_n_jobs(self.n_jobs)

    def map(
        self, work: Callable[..., Record], jobs: Sequence[tuple], title: str, **timing: Any
    ) -> list[Record]:
        """`work(*job, **timing)` for each job, or `failure` of what it raised.

        Failures are not saved. A saved result is reused whatever `timing` is.
        """
        with nullcontext() if self.checkpoint is None else Checkpoint(self.checkpoint) as saved:
            keys = [fingerprint(work, job) for job in jobs] if saved else []
            results = [saved.get(key) for key in keys] if saved else [None] * len(jobs)
            waiting = [number for number, result in enumerate(results) if result is None]
            bar = tqdm(
                desc=title,
                total=len(jobs),
                initial=len(jobs) - len(waiting),
                unit="job",
                leave=False,
                disable=not (self.verbose and waiting),
            )
            with bar, closing(self._finish(partial(work, **timing), jobs, waiting)) as finished:
                for number, result in finished:
                    results[number] = result
                    if saved and not _has_failed(result):
                        saved.put(keys[number], result)
                    bar.update()
        return [result or {} for result in results]

    def _finish(
        self, work: Callable[..., Record], jobs: Sequence[tuple], numbers: list[int]
    ) -> Generator[tuple[int, Record], None, None]:
        """The jobs as they end. If a worker dies, those under way rerun singly to blame one."""
        batches = [numbers]
        while batches:
            batch = batches.pop()
            unfinished = dict.fromkeys(batch)
            # Jobs differ a thousandfold in cost, so joblib's batches would leave workers idle.
            parallel = joblib.Parallel(self.n_jobs, return_as="generator_unordered", batch_size=1)
            calls = (joblib.delayed(_attempt)(number, work, *jobs[number]) for number in batch)
            try:
                with closing(parallel(calls)) as finished:
                    for number, result in finished:
                        del unfinished[number]
                        yield number, result
            except BrokenExecutor as error:
                if len(batch) == 1:
                    yield batch[0], failure(error)
                    continue
                left, n_running = list(unfinished), self.n_workers
                batches += [left[n_running:], *([number] for number in left[:n_running])]


def _attempt(number: int, work: Callable[..., Record], *job: Any) -> tuple[int, Record]:
    try:
        return number, work(*job)
    except Exception as error:
        return number, failure(error)


def _has_failed(result: Record) -> bool:
    return any("error" in record for record in [result, *result.get("fits", ())])
