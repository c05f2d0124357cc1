"""What an executor makes of its rows, which needs no JVM."""

import pyarrow as pa
import pytest

from dl4j_dataset import DataError, sequences

pytest.importorskip("pyspark")
from pyspark.sql.pandas.types import from_arrow_schema

from dl4j_dataset.spark._columns import Columns
from dl4j_dataset.spark._options import WriteOptions, parse

IDS = [[5, 7, 9], [4, 6]]


def written(columns, **options):
    rows = pa.record_batch(columns)
    (batch,) = Columns(from_arrow_schema(rows.schema), parse(WriteOptions, options)).datasets([rows])
    return batch


@pytest.mark.parametrize("classes", [{"num_classes": "2"}, {"classes": "0,1"}])
@pytest.mark.parametrize("ignored", [-100, -100.0, None])
def test_the_label_that_pytorch_ignores_is_masked(classes, ignored):
    batch = written({"features": IDS, "labels": [[ignored, 1, 0], [1, ignored]]}, sequences="true", **classes)
    assert batch.labels_mask.tolist() == [[0, 1, 1], [1, 0, 0]]
    assert batch == sequences.pad(IDS, [[None, 1, 0], [1, None]], num_classes=2)


def test_it_is_a_class_if_it_is_listed_and_no_label_for_a_whole_sequence():
    tagged = {"features": IDS, "labels": [[-100, 1, 0], [1, -100]]}
    assert written(tagged, sequences="true", classes="-100,0,1").labels_mask.sum() == 5
    with pytest.raises(DataError, match="column 'labels', example 1: the value is missing"):
        written({"features": IDS, "labels": [1, -100]}, sequences="true", num_classes="2")


def test_one_label_lies_at_the_last_step_that_the_mask_shows():
    padded = {"features": [[5, 7, 9], [4, 6, 0]], "features_mask": [[1, 1, 1], [1, 1, 0]], "labels": [1, 0]}
    assert written(padded, sequences="true", num_classes="2") == sequences.pad(IDS, [1, 0], num_classes=2)
