import pytest

from dl4j_dataset._containers.vocabulary import Vocabulary, folded_names
from tests.tables.reading import read


def test_labels_are_read_as_they_are_spelled(tmp_path):
    spellings = ["1", "1.0", "01", "NA", "True", "None"]
    assert read(tmp_path, "y\n" + "\n".join(spellings), kinds={"y": "text"})["y"] == spellings


def test_a_long_column_is_tidied_too(tmp_path):
    assert set(read(tmp_path, "y,x\n" + "a,1\n" * 2000 + "a ,1\n")["y"]) == {"a"}


@pytest.mark.parametrize("cell", ["a ", " a", "'=1", "'a'", "", "NA", "-1.5", "a  b", "e\u0301", "a\ufeff"])
def test_a_long_column_is_tidied_as_a_short_one_is(tmp_path, cell):
    short, long = (read(tmp_path, "y,x\n" + "a,1\n" * rows + f"{cell},1\n", kinds={"y": "text"}) for rows in (2, 2000))
    assert long["y"][-3:] == short["y"]
    assert cell.strip() != "a" or short["y"] == ["a"] * 3


@pytest.mark.parametrize(
    ("spellings", "names"),
    [
        (["1", "1.0", "1,0", "1.000000000000000000e+00", "-0.0", "2.50"], ["1", "1", "1", "1", "0", "2.50"]),
        (["01", "1", "NA", "1e5"], ["01", "1", None, "1e5"]),
        (["9007199254740993", "9.007199254740993e+15"], ["9007199254740993", "9.007199254740993e+15"]),
        (["EU", "NA", "None", "1.0"], ["EU", "NA", "None", "1.0"]),
        (["True", "TRUE", "False", "nan"], ["True", "True", "False", None]),
    ],
)
def test_which_spellings_mean_the_same(spellings, names):
    assert folded_names(spellings) == names


@pytest.mark.parametrize("pair", [("cat", "Cat"), ("cat", "cat."), ("cat", "ｃａｔ"), ("a b", "a  b"), ("1", "01")])
def test_classes_that_look_alike_are_doubted(pair):
    (doubt,) = Vocabulary.given([*pair, "dog"]).doubts()
    assert repr(pair[0]) in doubt and repr(pair[1]) in doubt


def test_na_among_words_is_doubted_and_sound_classes_are_not():
    assert "--na NA" in Vocabulary.given(["EU", "NA"]).doubts()[0]
    assert Vocabulary.given(["A", "A+", "A-", "None", "1", "10", "-1", ".", "..."]).doubts() == []
