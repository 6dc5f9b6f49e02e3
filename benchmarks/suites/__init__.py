"""One module per family, each with a `cases()` that yields `benchmarks.case.Case`."""
