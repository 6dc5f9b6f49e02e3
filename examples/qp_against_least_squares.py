"""How TWSVC on two back ends differs from LSTWSVC, in time and in result, as the data grows."""

from pyclust import LSTWSVC, TWSVC, compare, plot
from pyclust.datasets import make_planes

sets = {f"{n} rows": make_planes(n, random_state=0)[:2] for n in (300, 3000, 30_000)}
table = compare(sets, methods=[TWSVC(solver="native"), TWSVC(solver="osqp"), LSTWSVC()])

columns = ["dataset", "method", "solver", "ari", "seconds", "solves", "agreement", "angle"]
print(table.loc[~table["reference"], columns].to_string())
plot.timing(table).figure.savefig("timing.png")
