"""How much memory this process may use."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

# Where Linux shows a container's limit, under each version of control groups.
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


@cache
def memory_limit() -> float:
    """In bytes: the least of the machine's memory, the container's limit and `ulimit -v` or -d."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)
