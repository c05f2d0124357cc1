"""Asks the Java library, in one JVM for each release, and compares its answers with Python's."""

import base64
import csv
import datetime
import json
import os
import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset.encoders import Prediction
from tests.jvm import start

RELEASES = ("0.9.1", "1.0.0-beta7", real_dl4j.LATEST)
_TYPES = {
    "FLOAT": "f4",
    "DOUBLE": "f8",
    "HALF": "f2",
    "LONG": "i8",
    "INT": "i4",
    "SHORT": "i2",
    "BYTE": "i1",
    "UBYTE": "u1",
    "UINT16": "u2",
}
# Nothing may depend on these: Turkish has its own lower case and a decimal comma, and Chatham an odd zone.
_FOREIGN = ("-Duser.language=tr", "-Duser.country=TR", "-Duser.timezone=Pacific/Chatham")
# In another zone JavaCPP finds its unpacked libraries out of date, and would replace them under other JVMs.
_OWN_LIBRARIES = f"-Dorg.bytedeco.javacpp.cachedir={real_dl4j.PROJECT / 'target' / 'libraries'}"


class Refused(Exception):
    """Java threw one of the exceptions that Recipe promises. A RowException has a row, and may have a column."""

    def __init__(self, message, row, column):
        super().__init__(message)
        self.row, self.column = row, column


def java_value(kind, text=""):
    return {"class": kind, "text": str(text)}


def bytes_of(recipe):
    with tempfile.TemporaryDirectory() as folder:
        recipe.save(path := Path(folder, "recipe.json"))
        return path.read_bytes()


def content_of(recipe):
    return json.loads(bytes_of(recipe))


def recipe_of(content):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recipe.json").write_text(json.dumps(content), "utf-8")
        return dl.Recipe.load(folder)


def is_multi(recipe):
    return isinstance(recipe.features, tuple) or isinstance(recipe.labels, tuple)


def slots_of(side):
    """The encoders of each input or output, from a recipe's features or labels."""
    if side is None or side == "features":
        return ()
    return side if isinstance(side, tuple) else (side,)


def arrays_of(data):
    """The lists of a MultiDataSet, for a DataSet too."""
    if isinstance(data, dl.MultiDataSet):
        return data
    masks = {"features_masks": [data.features_mask], "labels_masks": [data.labels_mask]}
    return SimpleNamespace(features=[data.features], labels=[data.labels], **masks)


class Java:
    def __init__(self, release, folder):
        self.release, self._log = release, folder / "jvm.log"
        options = [_OWN_LIBRARIES, *_FOREIGN[0 if release == real_dl4j.LATEST else 2 :]]
        self._process = start("serving.Judge", release, self._log, options)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def ask(self, recipe=None, **request):
        """The recipe is a Recipe, the content of its file, or a path."""
        if isinstance(recipe, dl.Recipe):
            is_bert = any(getattr(encoder, "form", None) == "bert" for encoder in slots_of(recipe.features)[0].values())
            multi = is_multi(recipe) or ("rows" in request and is_bert)
            request = {"json": bytes_of(recipe).decode(), "multi": multi} | request
        elif isinstance(recipe, os.PathLike):
            request["file"] = recipe
        elif recipe is not None:
            request["json"] = recipe if isinstance(recipe, str) else json.dumps(recipe)
        print(json.dumps(request, default=_for_java), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self._log.read_text(errors="replace")[-3000:]
        answer = json.loads(line, object_hook=_from_java)
        if "error" in answer:
            raise Refused(answer["error"], answer.get("row"), answer.get("column"))
        return SimpleNamespace(**answer)

    def prepare(self, recipe, rows, **request):
        return self.ask(recipe, rows=rows, **request)

    def decode(self, recipe, outputs, masks=()):
        return self.ask(recipe, outputs=outputs, masks=masks).answers

    def assert_same(self, found, data):
        """To the last bit or so of the element type. 0.9.1 has float32 for every array."""
        record = arrays_of(data)
        for side, masks in (("features", "features_masks"), ("labels", "labels_masks")):
            arrays = [array for array in getattr(record, side) if array is not None]
            assert len(getattr(found, side) or ()) == len(arrays), side
            for index, expected in enumerate(arrays):
                self._assert_equal(getattr(found, side)[index], expected, side)
                mask = _least_mask((getattr(record, masks) or [None] * len(arrays))[index], expected)
                if (own := (getattr(found, masks) or [None] * len(arrays))[index]) is None or mask is None:
                    assert own is None and mask is None, (masks, own, mask)
                else:
                    self._assert_equal(own, mask, masks)
        _assert_close(list(map(_entry, found.metadata or ())), list(map(_entry, data.metadata or ())))
        if hasattr(found, "label_names"):
            assert (found.label_names or None) == data.label_names

    def _assert_equal(self, found, expected, name):
        dtype = np.dtype("f4") if self.release == "0.9.1" else expected.dtype
        assert (found.shape, found.dtype) == (expected.shape, dtype), name
        near = 2 * float(np.finfo(dtype).eps) if dtype.kind == "f" else 0
        np.testing.assert_allclose(found, expected.astype(dtype), near, near and 1e-14, err_msg=name)


def _entry(metadata):
    """Java's ids are text, and the languages spell the numbers of a window's own scale differently."""
    if str(metadata).startswith('{"center": '):
        return {name: str(value) if name == "id" else value for name, value in json.loads(metadata).items()}
    return str(metadata).lower()


def _least_mask(mask, array):
    """Python keeps some masks of windows that hide nothing, or hide whole steps output by output. Java does not."""
    if mask is None or mask.all():
        return None
    for axis in range(1, array.ndim) if mask.shape == array.shape and array.ndim == 2 else ():
        if (mask == mask.take([0], axis)).all():
            return mask.take([0], axis)
    return mask


def _for_java(value):
    if isinstance(value, np.ndarray):
        return {"shape": value.shape, "values": value.ravel().tolist()}
    if isinstance(value, datetime.datetime):
        return java_value("OffsetDateTime" if value.tzinfo else "LocalDateTime", value.isoformat())
    if isinstance(value, (datetime.date, datetime.time)):
        return java_value("LocalDate" if isinstance(value, datetime.date) else "LocalTime", value.isoformat())
    if isinstance(value, bytes):
        return java_value("base64", base64.b64encode(value).decode())
    return os.fspath(value)


def _from_java(found):
    if found.keys() == {"shape", "type", "values"}:
        return np.array(found["values"], float).astype(_TYPES[found["type"]]).reshape(found["shape"])
    return found


def assert_same_answers(found, decoded):
    """Java has a map for each example, and Python a list for each column."""
    assert {key: len(found) for key in found[0]} == {str(key): len(answers) for key, answers in decoded.items()}
    for key, answers in decoded.items():
        _assert_close([answer[str(key)] for answer in found], answers)


def _assert_close(found, expected):
    if isinstance(expected, Prediction):
        assert (found["name"], list(found["probabilities"])) == (expected, list(expected.probabilities))
        _assert_close([found["probability"], found["probabilities"]], [expected.probability, expected.probabilities])
    elif isinstance(expected, dict):
        assert list(found) == list(expected)
        _assert_close(list(found.values()), list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            _assert_close(*pair)
    elif isinstance(expected, datetime.datetime):
        assert datetime.datetime.fromisoformat(found.replace("Z", "+00:00")).isoformat() == expected.isoformat()
    elif isinstance(expected, np.ndarray):
        assert np.atleast_2d(found).shape == np.atleast_2d(expected).shape  # 0.9.1 has no rank 1
        np.testing.assert_allclose(found.reshape(expected.shape), expected, 1e-6, 1e-5)
    else:
        assert found == (pytest.approx(expected, 1e-9, 1e-9) if isinstance(expected, float) else expected)


def quietly(call, *arguments, **keywords):
    """What a call of the library gives, or the error with which it refuses."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dl.DataWarning)
        try:
            return call(*arguments, **keywords)
        except dl.DataError as error:
            return error


def as_csv(rows, path, separator=","):
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    return path
