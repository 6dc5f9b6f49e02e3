"""What every family shares: validation, scaling, row blocks, threads and the base estimator."""
