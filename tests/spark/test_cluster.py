"""The data source on real Spark. Each job costs seconds, so the finer points are in the other modules."""

import contextlib
import ipaddress
import os
import re

import numpy as np
import psutil
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset import normalizers, sequences, spark
from dl4j_dataset.encoders import Category, Classes, Number, Time

pytest.importorskip("pyspark")
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F

pytestmark = [pytest.mark.java, pytest.mark.filterwarnings("ignore::FutureWarning")]  # PySpark's, about pandas 3
NAMES = ["c2", "c10", "c11"]


def write(frame, path, mode="overwrite", **options):
    frame.write.format("dl4j").mode(mode).options(**options).save(str(path))


def numbered(session, start, stop, partitions=2):
    ids = session.range(start, stop, numPartitions=partitions)
    return ids.select(F.array("id", -F.col("id")).alias("features"), (F.col("id") % 3).alias("labels"))


def ids_in(folder):
    return dl.open(folder)[:].features[:, 0].tolist()


def batch_names(count):
    return sorted(f"dataset-{index}.bin" for index in range(count))


@pytest.mark.trains
def test_vectors_and_names_train_a_real_network(session, tmp_path):
    classes = np.repeat([2, 0, 1], 100)  # sorted, so that no partition sees every class
    points = np.random.default_rng(0).normal(size=(300, 4)) + 6 * np.eye(4)[classes] + 50
    points[::2, 3] = 0
    rows = [
        (Vectors.dense(point) if point[3] else Vectors.sparse(4, [0, 1, 2], point[:3]), NAMES[label], index)
        for index, (point, label) in enumerate(zip(points, classes, strict=True))
    ]
    frame = session.createDataFrame(session.sparkContext.parallelize(rows, 3), ["features", "species", "id"])
    options = {"labels": "species", "classes": spark.classes(frame, "species")}
    assert options["classes"] == NAMES

    fitted = spark.fit(normalizers.Standardize(), frame, **options)
    np.testing.assert_allclose(fitted.mean, points.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(fitted.std, points.std(axis=0), rtol=1e-5)
    fitted.save(tmp_path / "normalizer.bin")

    write(frame, tmp_path / "out", **options, batchSize=30, metadata="id", normalizer=str(tmp_path / "normalizer.bin"))
    assert sorted(os.listdir(tmp_path / "out")) == batch_names(12)
    expected = dl.DataSet.from_classes(points, [NAMES[label] for label in classes]).replace(metadata=range(300))
    assert dl.open(tmp_path / "out")[:] == fitted.transform(expected)
    printed = real_dl4j.run("example.TrainClassifier", tmp_path / "out", tmp_path / "out")
    assert float(re.search(r"Test accuracy: (.*)", printed)[1]) > 0.95


@pytest.mark.parametrize("kind", ["decimal(38, 10)", "float"])
def test_classes_that_are_numbers_are_spelled_alike_on_the_driver_and_the_executors(session, tmp_path, kind):
    frame = numbered(session, 0, 3, 1).withColumn("labels", F.expr(f"cast(labels * 0.1 + 1 as {kind})"))
    write(frame, tmp_path / "out", classes=spark.classes(frame))
    found = dl.open(tmp_path / "out")[:]
    assert (found.label_names, found.labels.tolist()) == (["1", "1.1", "1.2"], np.eye(3).tolist())


def test_reading_runs_on_both_executors_and_writes_back_the_same(session, tmp_path):
    data = dl.DataSet.from_classes(np.arange(300).reshape(100, 3), NAMES * 33 + ["c2"]).replace(metadata=range(100))
    dl.save_batches(data, tmp_path / "in", 7)
    frame = session.read.format("dl4j").options(partitions=4, vectors=True, class_column="name").load(f"{tmp_path}/in")
    assert frame.columns == ["features", "labels", "name", "metadata"]
    executor = F.expr("reflect('java.lang.System', 'getProperty', 'user.dir')")  # each has a folder of its own
    rows = frame.withColumn("executor", executor).collect()
    assert len({row.executor for row in rows}) == 2
    assert [row.features for row in rows] == [Vectors.dense(row) for row in data.features]
    assert [(row.name, row.metadata) for row in rows] == [(NAMES[index % 3], index) for index in range(100)]
    write(frame, tmp_path / "out")
    assert dl.open(tmp_path / "out")[:] == data


def test_sequences_of_any_length_go_both_ways(session, tmp_path):
    steps = [[[float(index), float(step)] for step in range(1 + index % 5)] for index in range(20)]
    rows = session.sparkContext.parallelize([(row, index % 2) for index, row in enumerate(steps)], 2)
    frame = session.createDataFrame(rows, "features array<array<double>>, labels int")
    write(frame, tmp_path / "a", num_classes=2, batch_size=3)
    assert dl.open(tmp_path / "a")[:] == sequences.pad(steps, [index % 2 for index in range(20)], num_classes=2)
    assert dl.load(tmp_path / "a" / "dataset-0.bin").features.shape == (3, 2, 3)
    read = session.read.format("dl4j").load([str(tmp_path / "a"), str(tmp_path / "a" / "dataset-0.bin")]).collect()
    assert [row.features for row in read] == steps + steps[:3]
    assert [row.labels for row in read[:2]] == [[[1, 0]], [[0, 1]]]


def failing(frame, marks, fails):
    """`fails(attempt)` says how partition 1 ends after its first rows, which have been staged by then."""
    folder, staging = str(marks), str(marks.parent)

    def pass_on(batches):
        import glob
        import time

        from pyspark import TaskContext

        task = TaskContext.get()
        slices = (whole.slice(start, 50) for whole in batches for start in range(0, len(whole), 50))
        for count, batch in enumerate(slices):
            how = fails(task.attemptNumber()) if task.partitionId() == 1 and count == 150 else None
            if how:
                deadline, staged = time.monotonic() + 240, set()
                while not staged and time.monotonic() < deadline:
                    time.sleep(0.05)
                    # Partition 0 is too short to have a file with this number. Earlier attempts have left a mark.
                    files = glob.glob(f"{staging}/.out.*/*/dataset-1.bin")
                    staged = {os.path.basename(os.path.dirname(file)) for file in files} - set(os.listdir(folder))
                for attempt in staged:
                    open(os.path.join(folder, attempt), "w").close()
                if how == "die":
                    os._exit(1)
                raise RuntimeError("this task fails on purpose")
            yield batch

    marks.mkdir()
    return frame.mapInArrow(pass_on, frame.schema)


def test_retried_tasks_leave_no_duplicate_and_appends_go_on_counting(session, tmp_path):
    dl.save_batches(dl.DataSet.from_classes([[-1, 1]], [0], 3), tmp_path / "out")
    frame = numbered(session, -9990, 10_010).where(F.col("features")[0] >= 0)  # 10 rows, and 10,000
    frame = failing(frame, tmp_path / "marks", {0: "raise", 1: "die"}.get)
    write(frame, tmp_path / "out", "append", num_classes=3, batch_size=100)
    assert len(os.listdir(tmp_path / "marks")) == 2  # so both failed with files on disk
    assert ids_in(tmp_path / "out") == list(range(-1, 10_010))
    assert sorted(os.listdir(tmp_path / "out")) == batch_names(102)
    assert sorted(os.listdir(tmp_path)) == ["marks", "out"]


def test_a_failed_job_leaves_the_old_folder(session, tmp_path):
    dl.save_batches(dl.DataSet.from_classes([[-1, 1]], [0], 3), tmp_path / "out")
    frame = numbered(session, 0, 400).withColumn("labels", F.when(F.col("features")[0] == 390, 7).otherwise(0))
    with pytest.raises(Exception, match="the class '7' is not among the classes"):
        write(frame, tmp_path / "out", num_classes=3)
    assert os.listdir(tmp_path / "out") == ["dataset-0.bin"]
    assert ids_in(tmp_path / "out") == [-1]


def test_executors_write_and_read_s3(session, s3):
    dl.save_batches(dl.DataSet.from_classes(np.zeros((9, 2)), [0] * 9, 3), "s3://bucket/out", 1)
    write(numbered(session, 0, 50), "s3://bucket/out", num_classes=3)
    assert s3.find("bucket") == [f"bucket/out/{name}" for name in batch_names(2)]
    write(numbered(session, 50, 60), "s3://bucket/out", "append", num_classes=3)
    assert s3.find("bucket") == [f"bucket/out/{name}" for name in batch_names(4)]
    assert [row.features[0] for row in session.read.format("dl4j").load("s3://bucket/out").collect()] == list(range(60))


def test_the_cluster_listens_on_loopback_only(session):
    driver = psutil.Process(session.sparkContext._gateway.proc.pid)
    sockets = []
    for process in (driver, *driver.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            sockets += process.net_connections()
    addresses = {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets if socket.status == psutil.CONN_LISTEN}
    assert {ipaddress.ip_address(address).is_loopback for address in addresses} == {True}, addresses


def test_executors_apply_a_fitted_recipe(session, tmp_path):
    rows = [(float(index), "ab"[index % 2], NAMES[index % 3]) for index in range(100)]
    recipe = dl.Recipe({"x": Number(scale="standardize"), "kind": Category()}, {"y": Classes()})
    columns = dict(zip(("x", "kind", "y"), map(list, zip(*rows, strict=True)), strict=True))
    (fitted := recipe.fit(columns)).save(tmp_path / "recipe.json")
    frame = session.createDataFrame(session.sparkContext.parallelize(rows, 2), list(columns))
    write(frame.select("y", "kind", "x"), tmp_path / "out", recipe=str(tmp_path / "recipe.json"))
    assert dl.open(tmp_path / "out")[:] == fitted.transform(columns)


def test_times_without_a_zone_give_the_same_arrays_in_any_session(session, tmp_path):
    (path := tmp_path / "in.csv").write_text("t,x\n2024-01-01 03:00:00,1\n2024-07-31 23:30:00,2\n")
    (fitted := dl.Recipe({"t": Time(("day", "hour", "elapsed"))}).fit(path)).save(tmp_path / "recipe.json")
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        frame = session.read.csv(str(path), "t timestamp, x int", header=True)
        write(frame, tmp_path / "out", recipe=str(tmp_path / "recipe.json"))
    finally:
        session.conf.unset("spark.sql.session.timeZone")
    assert dl.open(tmp_path / "out")[:] == fitted.transform(path)
