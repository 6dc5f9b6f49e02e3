"""A study for a paper: tuned methods on several sets, scored on held-out rows, with tests."""

from pyclust import compare, plot
from pyclust.workbench import summarize

table = compare(
    ["iris", "wine", "planes"],
    methods=["kpc", "lstwsvc", "fuzzy-cmeans", "dbscan"],
    grid={"lstwsvc": {"c": [2**-8, 2**-5, 2**-2]}, "dbscan": "auto"},
    cv=3,
    checkpoint="study.checkpoint",  # Run this again, and nothing is fitted twice.
)
summary = summarize(table)
print(summary)
plot.scores(summary).figure.savefig("scores.png")
