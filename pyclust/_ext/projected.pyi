from numpy import ndarray

def nearest_on_axes(
    rows: ndarray,
    centers: ndarray,
    factors: ndarray,
    offsets: ndarray,
    power: int,
    labels: ndarray,
    costs: ndarray,
) -> None: ...
def nearest_in_bases(
    rows: ndarray, bases: ndarray, levels: ndarray, labels: ndarray, costs: ndarray
) -> None: ...
def sum_gaps(
    rows: ndarray, labels: ndarray, weights: ndarray | None, centers: ndarray, power: int
) -> ndarray: ...
def encode_rows(rows: ndarray, center: ndarray) -> ndarray: ...
def local_variances(
    queries: ndarray,
    points: ndarray,
    center: ndarray,
    panels: ndarray,
    rank: int,
    variances: ndarray,
) -> None: ...
def mixture_sums(
    us: ndarray,
    vs: ndarray,
    lines: ndarray,
    terms: ndarray,
    sums: ndarray,
    log_likelihoods: ndarray,
) -> None: ...
def mark_dense(rows: ndarray, fits: ndarray, is_gamma: bool, marks: ndarray) -> None: ...
def mark_within(columns: ndarray, center: ndarray, width: float) -> ndarray: ...
def weigh_intersections(
    table: ndarray, weights: ndarray | None, sets: ndarray, totals: ndarray
) -> None: ...
def best_box(
    table: ndarray, weights: ndarray | None, draws: ndarray, least: float, most: float, bonus: float
) -> tuple[int, float]: ...
def count_overflows(table: ndarray, starts: ndarray, queries: ndarray, enough: int) -> ndarray: ...
def best_partners(
    clusters: ndarray,
    queries: ndarray,
    least_features: float,
    least_relevance: float,
    scores: ndarray,
    partners: ndarray,
) -> None: ...
