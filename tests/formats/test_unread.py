"""What is not read is refused by its name, with a way out."""

import struct
import wave
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.converting import read

pytestmark = pytest.mark.usefixtures("here")
STARTS = {
    "a.wav": (b"RIFF\xec\0\0\0WAVEfmt ", "sound"),
    "a.flac": (b"fLaC\0\0\0\x22", "sound"),
    "a.mp3": (b"\xff\xfb\x90\x64", "sound"),
    "a.m4a": (b"\0\0\0\x20ftypM4A ", "sound"),
    "a.mp4": (b"\0\0\0\x18ftypmp42", "a video"),
    "a.avi": (b"RIFF\xec\0\0\0AVI LIST", "a video"),
    "a.webm": (b"\x1a\x45\xdf\xa3", "a video"),
    "a.heic": (b"\0\0\0\x18ftypheic", "a HEIC or AVIF image"),
    "a.bin": (struct.pack("<3i", 793712314, 12, 300), "a model of fastText"),
}


@pytest.mark.parametrize("name", STARTS)
def test_a_file_and_a_folder_of_them_are_named(name):
    start, what = STARTS[name]
    for label in "xy":
        Path("in", label).mkdir(parents=True)
        Path("in", label, name).write_bytes(start + bytes(200))
    for call in (read, dl.inspect, dl.open):
        for path in ("in", f"in/x/{name}"):
            with pytest.raises(dl.FormatError, match=what) as caught:
                call(path)
            assert "damaged" not in str(caught.value)
    assert what in dl.check("in")[0].message


def test_a_model_of_fasttext_as_vectors_points_to_its_vec_file():
    Path("m.bin").write_bytes(STARTS["a.bin"][0] + bytes(200))
    Path("m.vec").write_text("2 2\n</s> 0 1 \ngood 2 3 \n")
    with pytest.raises(dl.FormatError, match=r"fastText.*\.vec"):
        read({"t": ["good"]}, text="t", vectors="m.bin")
    assert read({"t": ["good"]}, text="t", vectors="m.vec").features.ravel().tolist() == [2, 3]


def test_the_way_out_for_sound_works():
    Path("in").mkdir()
    Path("in/index.csv").write_text("file,y\n")
    for count in (2, 3):
        with wave.open(f"in/x{count}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(np.arange(count, dtype="<i2").tobytes())
    with pytest.raises(dl.FormatError, match="'x2.wav' is sound.*wavfile.read.*sequences.pad"):
        read("in")
    data = sequences.pad([wavfile.read(f"in/x{count}.wav")[1] for count in (2, 3)])
    assert data.features.tolist() == [[[0, 1, 0]], [[0, 1, 2]]]


@pytest.mark.parametrize(("name", "what"), [("1.pdf", "a document"), ("1.DCM", "a medical"), ("1.nii.gz", "a medical")])
def test_a_folder_of_documents_or_scans(name, what):
    Path("in/a").mkdir(parents=True)
    Path("in/a", name).write_bytes(bytes(128))
    for call in (read, dl.inspect):
        with pytest.raises(dl.FormatError, match=f"'a/{name}' is {what}"):
            call("in")
