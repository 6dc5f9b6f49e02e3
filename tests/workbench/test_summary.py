import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyclust import plot
from pyclust.plot.canvas import new_figure
from pyclust.workbench import summarize


def study(scores, references=()):
    """A table with `scores[name][set][seed]`."""
    return pd.DataFrame(
        {"dataset": f"set {d}", "noise": 0.0, "seed": seed, "name": name, "ari": value}
        | {"seconds": value, "reference": name in references, "parameters": None}
        for name, sets in scores.items()
        for d, seeds in enumerate(sets)
        for seed, value in enumerate(seeds)
    )


def test_means_ranks_and_tests_are_those_of_numpy_and_scipy():
    values = np.random.default_rng(0).random((4, 8, 3)) + np.array([0.5, 0.2, 0, 0])[:, None, None]
    summary = summarize(study(dict(zip("abcr", values, strict=True)), references="r"))
    means = values.mean(2)
    assert np.allclose(summary.mean.T, means)
    assert summary.scores.loc["set 0", "a"] == f"{means[0, 0]:.3f} ± {values[0, 0].std(ddof=1):.3f}"
    assert np.allclose(
        summary.ranks.loc[[*"abc"], "rank"], stats.rankdata(-means[:3], axis=0).mean(1)
    )
    assert summary.ranks.loc["a", "wins"] == (means[0] > means[1:3]).sum()
    assert summary.friedman == pytest.approx(tuple(stats.friedmanchisquare(*means[:3])))
    pairs = summary.pairs.set_index(["method", "against"])
    assert pairs.loc[("b", "r"), "p"] == pytest.approx(stats.wilcoxon(means[1], means[3]).pvalue)
    corrected = pairs.dropna().sort_values("p")
    assert np.allclose(
        corrected["p_holm"], np.maximum.accumulate(corrected["p"] * [3, 2, 1]).clip(0, 1)
    )
    assert "Friedman" in repr(summary)

    bars = plot.scores(summary, ax=new_figure().add_subplot()).patches
    assert np.allclose([bar.get_height() for bar in bars], means.ravel())


def test_one_set_has_a_named_bar_for_each_method():
    summary = summarize(study({"slow": [[0.4]], "quick": [[0.37]]}), "seconds")
    ax = plot.scores(summary, ax=new_figure().add_subplot())
    assert [each.get_text() for each in ax.get_xticklabels()] == ["slow", "quick"]
    assert ax.get_ylim()[0] == 0


def test_less_time_is_better():
    table = study({"slow": [[2.0], [3.0]], "quick": [[1.0], [1.0]]})
    assert summarize(table, "seconds").ranks["rank"].to_dict() == {"quick": 1, "slow": 2}


def test_a_method_that_failed_once_cannot_win_by_its_other_fits():
    summary = summarize(study({"flaky": [[1, np.nan], [1, 1]], "sound": [[0.1, 0.2], [0.1, 0.2]]}))
    assert summary.scores.loc["set 0", "flaky"] == "-"
    assert summary.pairs.loc[0, ["wins", "ties", "losses"]].tolist() == [1, 0, 1]


def test_equal_methods_tie_and_one_set_allows_no_test():
    summary = summarize(study({name: [[0.5], [0.7]] for name in "abc"}))
    assert (summary.friedman, summary.pairs["p"].tolist()) == ((0, 1), [1, 1, 1])
    assert summary.ranks.loc["a"].tolist() == [2, 0, 4, 0]
    summary = summarize(study({"a": [[1, 1]], "b": [[0, 0]], "c": [[0, 1]]}))
    assert summary.friedman is None
    assert summary.pairs["p"].isna().all()
