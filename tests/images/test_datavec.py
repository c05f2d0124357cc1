"""Real DataVec judges `as_datavec`, pixel for pixel."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets

import dl4j_dataset as dl
from dl4j_dataset._images import Decoder, Decoding, java_order, list_images, with_opencv
from tests.images.datavec import read_files, read_folder
from tests.images.specimens import HEIGHT, WIDTH, encoded, noise, saved, specimens

pytestmark = pytest.mark.java

SIZES = [None, (16, 20), (80, 99), (HEIGHT, 11), (1, 1)]
REFUSED = {
    **dict.fromkeys(["gray.gif", "palette.gif", "palette-alpha.gif"], "a GIF"),
    "frames.webp": "an animated WebP",
    "reversed.bmp": "a BMP with its channels in an unusual order",
    "integers.tif": "a TIFF of signed integers of 32 bits",
    "signed.tif": "a TIFF of signed integers of 16 bits",
}
PHOTOS = sorted(Path(sklearn.datasets.__file__).with_name("images").glob("*.jpg"))  # of 427 by 640


def ours(source, size, channels):
    """As DataVec lays it out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(transparent pixels|several frames)", dl.DataWarning)
        with Decoder(Decoding(size, channels, as_datavec=True)) as decoder:
            return decoder.image(source).transpose(2, 0, 1).astype(np.float32)


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specimens")
    for name, data in specimens().items():
        (folder / name).write_bytes(data)
    jobs = [(name, size, channels) for name in specimens() for size in SIZES for channels in (1, 3, 4)]
    return dict(zip(jobs, read_files([(folder / name, *rest) for name, *rest in jobs]), strict=True))


@pytest.mark.parametrize("name", sorted(specimens().keys() - REFUSED.keys()))
def test_every_kind_of_file_has_the_pixels_of_datavec(name, answers):
    for size in SIZES:
        for channels in (1, 3, 4):
            assert np.array_equal(ours(specimens()[name], size, channels), answers[name, size, channels])


@pytest.mark.parametrize("name", REFUSED)
def test_what_datavec_fails_on_or_opencv_now_reads_otherwise_is_refused(name, answers):
    with pytest.raises(dl.FormatError, match=f"is {REFUSED[name]}.*leave out as_datavec=True"):
        ours(specimens()[name], None, 3)
    assert Decoder(Decoding()).image(specimens()[name]).shape == (HEIGHT, WIDTH, 3)  # the advice
    theirs, cv2 = answers[name, None, 3], with_opencv.opencv("")
    plain = cv2.imdecode(np.frombuffer(specimens()[name], np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    assert theirs is None or plain is None or not np.array_equal(theirs[0], np.atleast_3d(plain)[..., 0])


def test_photos_and_whole_factors_have_the_pixels_of_datavec(tmp_path):
    deep = noise(3, np.uint16, (448, 448))  # OpenCV has other code for a factor of exactly two
    made = {"deep.png": deep, "bytes.png": deep.astype(np.uint8), "fractions.tif": deep[..., 0] / np.float32(999)}
    for name, pixels in made.items():
        (tmp_path / name).write_bytes(encoded(pixels, name[-4:]))
    paths = [*PHOTOS, *(tmp_path / name for name in made)]
    sizes = [None, (28, 28), (128, 128), (224, 224), (299, 299), (896, 896)]
    jobs = [(path, size, channels) for path in paths for size in sizes for channels in (1, 3, 4)]
    assert len(PHOTOS) == 2
    for job, theirs in zip(jobs, read_files(jobs), strict=True):
        assert np.array_equal(ours(*job), theirs), job


def test_the_probe_of_opencv_holds_datavecs_answer(tmp_path):
    jobs = [(tmp_path / f"{number}.png", *case[1:]) for number, case in enumerate(with_opencv.probe())]
    for (path, *_), (pixels, *_) in zip(jobs, with_opencv.probe(), strict=True):
        path.write_bytes(encoded(pixels, ".png"))
    theirs = [array.transpose(1, 2, 0) for array in read_files(jobs)]
    assert with_opencv.digest_of(theirs) == with_opencv._PROBE_DIGEST


def test_a_folder_has_the_classes_and_the_pixels_of_image_record_reader(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")  # for Java's names of files
    classes = ["10", "2", "Banana", "apple", "deep/er", "001.ak47", "v1.2.3", "a b", "\uff21", "\U0001f600", "."]
    for number, name in enumerate(classes):
        (tmp_path / "photos" / name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name / "x.jpg").write_bytes(saved(noise(3, shape=(30 + number, 40)), "JPEG"))
    theirs, folder = read_folder(tmp_path / "photos", (12, 10), 3), list_images(str(tmp_path / "photos"))
    found, notes = folder.classes(as_datavec=True)
    assert sorted(set(found), key=java_order) == theirs.classes
    assert "deep/er/x.jpg is of the class 'er'" in notes[0]
    class_of = dict(zip(folder.paths, found, strict=True))
    assert [theirs.classes[at] for at in theirs.data.labels.argmax(axis=1)] == [class_of[name] for name in theirs.files]
    assert np.array_equal([ours(folder.paths[name], (12, 10), 3) for name in theirs.files], theirs.data.features)
