import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans as TheirKMeans
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pyclust
from pyclust import load, save
from pyclust._core import limits
from pyclust.kernels import RBF
from pyclust.storage import Scaled

from .zoo import FOLDER, MODELS, answers, fitted, rows_for

X = rows_for("", 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pyclust"


def members(name):
    with zipfile.ZipFile(FOLDER / f"{name}.pyclust") as archive:
        return {each: archive.read(each) for each in archive.namelist()}


def write(path, content, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_the_same_bits_and_saves_to_the_same_bytes(name, path):
    model, rows = fitted(name), rows_for(name, 1)
    save(model, path)
    first, loaded = path.read_bytes(), load(path)
    assert (type(loaded), repr(loaded)) == (type(model), repr(model))
    np.testing.assert_equal(answers(loaded, rows), answers(model, rows))
    inner, loaded_inner = (getattr(each, "estimator_", each) for each in (model, loaded))
    for attribute in (each for each in vars(inner) if each.endswith("_")):
        np.testing.assert_equal(getattr(loaded_inner, attribute), getattr(inner, attribute))
    save(loaded, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize("name", MODELS)
def test_files_of_the_first_format_still_give_their_answers(name):
    model = load(FOLDER / f"{name}.pyclust")
    with np.load(FOLDER / f"{name}.npz") as kept:
        expected = dict(kept)
    rows = expected.pop("X")
    if hasattr(model, "feature_names_in_"):
        rows = pd.DataFrame(rows, columns=model.feature_names_in_)
    found = answers(model, rows)
    for method, values in expected.items():
        np.testing.assert_allclose(found[method], values, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", ["MiniBatchKMeans", "SequentialKMeans"])
def test_a_stream_goes_on_after_loading(name, path):
    save(model := fitted(name), path)
    centers = [each.partial_fit(X + 1).cluster_centers_ for each in (model, load(path))]
    np.testing.assert_array_equal(*centers)


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState])
def test_a_generator_and_a_table_of_tuning_are_kept(path, kind):
    model = pyclust.KMeans(3, random_state=kind(3)).fit(X)
    model.tuning_ = pd.DataFrame(
        {"c": [0.5, np.nan], "kernel": [RBF(2), "rbf"], "score": [-np.inf, 1.0], "k": [2, 3]}
    )
    save(model, path)
    loaded = load(path)
    pd.testing.assert_frame_equal(loaded.tuning_, model.tuning_)
    assert loaded.random_state.random() == model.random_state.random()


def test_scaled_is_the_pipeline_that_it_stands_for():
    rows, weights, kmeans = (
        rows_for("scaled", 0),
        np.arange(36.0),
        pyclust.KMeans(3, random_state=0),
    )
    scaled = Scaled(kmeans).fit(rows, sample_weight=weights)
    pipeline = make_pipeline(StandardScaler(), clone(kmeans))
    pipeline.fit(rows, standardscaler__sample_weight=weights, kmeans__sample_weight=weights)
    np.testing.assert_allclose(scaled.transform(rows), pipeline.transform(rows))
    with pytest.raises(ValueError, match="same order"):
        scaled.predict(rows.iloc[:, ::-1])


class Mine(pyclust.KMeans):
    pass


class MyKernel(RBF):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(StandardScaler(), pyclust.KMeans(2)), "Pipeline.*Scaled"),
        (TheirKMeans(2), "not sklearn.*pickle"),
        (Mine(2), "Mine.*pickle"),
        (pyclust.KMeans(2, init=lambda X, k, random_state: X[:k]), "function.*init.*set_params"),
        (pyclust.KPC(kernel=MyKernel()), "MyKernel.*kernel.*pickle"),
    ],
)
def test_what_a_file_cannot_hold_is_refused_and_the_old_file_stays(model, message, path):
    path.write_text("old")
    with pytest.raises(ValueError, match=message):
        save(model.fit(X), path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("model", [pyclust.KMeans(), Scaled(pyclust.KPC())])
def test_an_unfitted_model_is_refused(model, path):
    with pytest.raises(NotFittedError):
        save(model, path)


def test_a_cut_or_flipped_file_is_refused_or_unharmed(path):
    whole = (FOLDER / "KMeans.pyclust").read_bytes()
    expected = load(FOLDER / "KMeans.pyclust").transform(X)
    for at in range(0, len(whole), 7):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match="Cannot load"):
            load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            found = load(path).transform(X)
        except ValueError:
            continue
        np.testing.assert_array_equal(found, expected)  # ZIP has fields that nothing reads.


@pytest.mark.parametrize("name", MODELS)
def test_an_array_of_the_state_cannot_lose_a_column_or_take_impossible_values(name, path):
    content = members(name)
    state = json.loads(content["model.json"])["model"]["state"]
    for member in (
        each["array"]
        for each in state.values()
        if "array" in str(each)[:9] and isinstance(each, dict)
    ):
        array = np.load(io.BytesIO(content[member]))
        write(path, content | {member: npy(array[..., :-1])})
        with pytest.raises(ValueError, match=r"damaged.*shape"):
            load(path)
        if array.size and array.dtype != bool:
            spoilt = np.full_like(array, np.nan if array.dtype.kind == "f" else 10**6)
            write(path, content | {member: npy(spoilt)})
            with pytest.raises(ValueError, match=r"damaged.*(NaN|not from)"):
                load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2.*Upgrade"),
        ('"class": "KMeans"', '"class": "compare"', "no estimator 'compare'"),
        ('"inertia_"', '"predict"', "damaged.*'predict'"),
        ('"solver_stats":', '"os.system":', "damaged.*unknown kind"),
        ('"centers"', '"middles"', "damaged.*'centers' is missing"),
        ('"pyclust model"', '"other"', "not a pyclust model"),
        ("{", "[" * 100_000, "damaged"),
    ],
    ids=range(7),
)
def test_an_edited_document_is_refused(old, new, message, path):
    content = members("KMeans")
    write(path, content | {"model.json": content["model.json"].decode().replace(old, new, 1)})
    with pytest.raises(ValueError, match=message):
        load(path)


def test_pickles_are_not_opened(path):
    path.write_bytes(pickle.dumps(fitted("KMeans")))
    with pytest.raises(ValueError, match="not a pyclust model"):
        load(path)
    write(path, members("KMeans") | {"0.npy": npy(np.array([print], object))})
    with pytest.raises(ValueError, match="plain numbers"):
        load(path)


def test_an_oversized_file_is_refused_before_it_is_read(path, monkeypatch):
    content = members("KMeans")
    write(path, content | {"0.npy": npy(np.zeros(10**6))}, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="expands"):
        load(path)
    write(
        path,
        content
        | {"0.npy": npy(np.zeros(1)).replace(b"(1,), }" + b" " * 11, b"(999999999999,), }")},
    )
    with pytest.raises(ValueError, match="not 8 bytes"):
        load(path)
    monkeypatch.setattr(limits, "memory_limit", lambda: 100)
    with pytest.raises(ValueError, match=r"needs .* of memory"):
        load(FOLDER / "KMeans.pyclust")
