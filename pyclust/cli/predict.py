"""`pyclust predict`: label new rows with a saved model."""

import argparse
from dataclasses import replace
from typing import Any

from . import data, outputs


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "predict",
        help="label new rows with a saved model",
        description="Label the rows of a file with a saved model. Columns are matched by name.",
        epilog="Example: pyclust predict model.pyclust new.csv -o out.csv",
    )
    parser.add_argument("saved", metavar="MODEL", help="from fit --model, or from pyclust.save")
    outputs.add_arguments(parser, may_save=False)
    data.add_arguments(parser, may_scale=False)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from ..storage import load
    from ..storage.scaled import Scaled, unscaled

    model = load(arguments.saved)
    estimator = unscaled(model)
    outputs.check(arguments, estimator)
    unnamed = [f"column {position}" for position in range(1, model.n_features_in_ + 1)]
    table = data.load(arguments, like=list(getattr(model, "feature_names_in_", unnamed)))
    if isinstance(model, Scaled):
        table = replace(table, X=model.standardize(table.X), scaling=(model.mean_, model.scale_))
    labels = estimator.predict(outputs.features(table, estimator))
    outputs.deliver(arguments, table, estimator, labels)
    return 0
