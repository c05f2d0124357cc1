"""`convert` reads the folders that real Spark writes, as Spark reads them back."""

import pytest

import dl4j_dataset as dl
from tests.formats.converting import read

pytest.importorskip("pyspark")
from pyspark.ml.linalg import Vectors

pytestmark = [pytest.mark.java, pytest.mark.filterwarnings("ignore::FutureWarning")]  # PySpark's, about pandas 3


def test_parts_and_partitions(session, here):
    columns = "id / 4 as a", "id * id % 7 as b", "elt(int(id % 3) + 1, 'p, \"q\"', 'r/s', 't') as y"
    frame = session.range(24, numPartitions=3).selectExpr(*columns).where("a >= 2")  # the first part has no rows
    rows = frame.collect()
    theirs = dl.DataSet.from_classes([[row.a, row.b] for row in rows], [row.y for row in rows])
    frame.write.csv(str(here / "named"), header=True, escape='"')
    frame.write.csv(str(here / "escaped"), compression="gzip")
    frame.write.partitionBy("y").parquet(str(here / "partitions"))
    for folder in ("named", "partitions"):
        ours = read(folder, label=2)
        assert ours[ours.features[:, 0].argsort()] == theirs, folder
    with pytest.raises(dl.FormatError, match="escaped by backslashes"):
        read("escaped", label=2)


def test_dense_and_sparse_vectors(session, here):
    vectors = [Vectors.sparse(3, [2], [1.5]), Vectors.dense(1, 2, 3), Vectors.sparse(3, [], []), Vectors.dense(0, 4, 0)]
    rows = [(vector, float(index % 2)) for index, vector in enumerate(vectors)]
    session.createDataFrame(rows, ["features", "label"]).write.parquet(str(here / "in"))
    theirs = dl.DataSet.from_classes([vector.toArray() for vector in vectors], [0, 1, 0, 1])
    assert read("in", label="label") == theirs
    assert read("in", label="label", auto=True).features.shape == (4, 3)
