"""Windows by a fitted recipe, against those of `convert`."""

import os
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import dl4j_dataset as dl

pytest.importorskip("pyspark")
from pyspark import TaskContext

from tests.spark.test_source import writer_of

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::FutureWarning")]
FORECAST = {"id": "shop", "time": "day", "label": "sales", "regression": True, "window": 5, "horizon": 2}


def panel():
    """Scrambled rows, with gaps."""
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=60)
    rows = [
        (f"s{shop}", day, random.normal(10**shop), random.random())
        for shop in range(5)
        for day in days[shop:].delete([20 + shop])
    ]
    return pd.DataFrame(rows, columns=["shop", "day", "sales", "price"]).sample(frac=1, random_state=0)


def windows_in(path):
    data = dl.open(path)[:]
    return sorted(zip(data.metadata or [""] * len(data), data.features.tolist(), data.labels.tolist(), strict=True))


def expected(frame, **options):
    dl.convert(frame, "all.bin", save_recipe="recipe.json", **options)
    return windows_in("all.bin")


@pytest.fixture
def write(monkeypatch):
    """Calls the writer as Spark does, with a copy for each partition."""

    def write(*partitions):
        tables = [pa.Table.from_pandas(frame, preserve_index=False) for frame in partitions]
        writer, messages = writer_of(tables[0], recipe="recipe.json", batch_size=16), []
        for index, table in enumerate(tables):
            monkeypatch.setattr(TaskContext, "get", lambda index=index: SimpleNamespace(partitionId=lambda: index))
            messages.append(pickle.loads(pickle.dumps(writer)).write(iter(table.to_batches(25))))
        writer.commit(messages)
        return windows_in("out")

    return write


@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"auto": True, "known": "price"},
        {"scale_by": "window", "stride": 3, "labels_2d": True},
        {"gaps": "fill", "fill": "previous", "normalize": True},
        {"every": "3d", "labels_per": "step"},
    ],
)
def test_partitions_of_whole_series_give_the_windows_of_convert(write, options):
    frame = panel()
    wanted, is_early = expected(frame, **FORECAST, **options), frame.shop < "s2"
    assert write(frame[is_early], frame[:0], frame[~is_early]) == wanted


def test_what_is_lost_is_told_and_a_partition_may_give_nothing(write):
    frame = panel()
    wanted = expected(frame, **FORECAST)
    with pytest.warns(dl.DataWarning) as caught:
        assert write(frame, frame[:1].assign(shop="new")) == wanted
    assert "30 of 255 windows would span 5 gaps" in str(caught[0].message) and "no windows" in str(caught[1].message)


@pytest.mark.parametrize(("options", "fix"), [({}, "'shop'"), ({"id": None, "drop": "shop"}, "1")])
def test_a_series_in_two_partitions_is_refused(write, options, fix):
    frame = panel().query("shop == 's0'").sort_values("day")
    expected(frame, **FORECAST | options)
    with pytest.raises(dl.DataError, match=rf"several partitions.*repartition\({fix}\)"):
        write(frame[:-2], frame[-2:])
    assert not os.path.exists("out")


def test_rows_need_times_unless_each_is_a_whole_series(write):
    lists = pd.DataFrame({"shop": ["a", "b"], "sales": [[1.0, 2, 3, 4], [5.0, 6, 7]]})
    wanted = expected(lists, id="shop", lists="steps", window=2)
    assert write(lists[:1], lists[1:]) == wanted
    with pytest.raises(dl.DataError, match="no order of rows"):
        write(lists.explode("sales").astype({"sales": float}))
    with pytest.raises(dl.DataError, match="needs the columns 'shop'"):
        write(lists[["sales"]])


@pytest.mark.java
def test_real_spark_gives_the_windows_of_convert(session, tmp_path):
    panel().astype({"day": "date32[pyarrow]"}).to_parquet("panel.parquet", index=False)
    wanted = expected("panel.parquet", **FORECAST, auto=True, known="price")
    frame = session.read.parquet(str(tmp_path / "panel.parquet"))

    def save(frame):
        writer = frame.write.format("dl4j").mode("overwrite")
        writer.options(recipe=str(tmp_path / "recipe.json")).save(str(tmp_path / "out"))

    save(frame.repartition(3, "shop"))
    assert windows_in("out") == wanted
    with pytest.raises(Exception, match="several partitions"):
        save(frame.repartition(2))
    assert windows_in("out") == wanted and not [name for name in os.listdir() if name.startswith(".")]
