"""Image sources and transforms, beyond the answers that MindSpore recorded."""

import pickle
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline import vision
from tests.formats.converting import saved as written
from tests.images.specimens import cifar, noise, saved
from tests.pipeline.mindspore_cases import listed, made, picture, reader

RANDOM = [
    vision.RandomCrop(20, 2),
    vision.RandomHorizontalFlip(),
    vision.RandomVerticalFlip(),
    vision.RandomResizedCrop(16),
    vision.RandomRotation(40, vision.Inter.LINEAR),
    vision.RandomColorAdjust(0.4, 0.4, 0.4, 0.1),
    vision.CutOut(9, 2),
    ds.transforms.Compose([vision.HWC2CHW(), vision.RandomErasing(value="random"), np.copy]),
    ds.transforms.Compose([vision.ToPIL(), vision.RandomResizedCrop(9), vision.RandomRotation(9), vision.ToTensor()]),
]
FIXED = [vision.Resize((23, 37)), vision.CenterCrop(9), vision.Pad(0), vision.RandomHorizontalFlip(0)]


def augmented(operations, count=24, batch=5, **options):
    data = ds.NumpySlicesDataset(np.stack([picture()] * count), shuffle=False).map(operations, **options).batch(batch)
    return np.concatenate([x for (x,) in reader(data)])


def seeded(*arguments, seed=3, **options):
    ds.config.set_seed(seed)
    return augmented(*arguments, **options)


@pytest.mark.parametrize("operation", RANDOM, ids=range(len(RANDOM)))
def test_a_seed_gives_the_same_images_with_any_workers_and_batches(operation):
    expected = seeded(operation)
    assert len({x.tobytes() for x in expected}) > 1
    assert np.array_equal(seeded(operation, batch=7, num_parallel_workers=3), expected)
    assert np.array_equal(seeded(operation, batch=1, num_parallel_workers=2, python_multiprocessing=True), expected)
    assert not np.array_equal(seeded(operation, seed=4), expected)
    ds.config.set_seed(5489)
    assert not np.array_equal(augmented(operation), augmented(operation))


def test_worker_processes_run_opencv_after_the_parent_has(start_method):
    operations = [vision.Resize(900), vision.RandomRotation(30), vision.Resize(20)]  # large enough for its threads
    expected = seeded(operations, count=4)
    assert np.array_equal(seeded(operations, count=4, num_parallel_workers=2, python_multiprocessing=True), expected)


def test_random_transforms_leave_the_global_generators_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()
    augmented(RANDOM[:7])
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_transform_called_by_users_code_follows_the_seed():
    def crop(image):
        return vision.RandomCrop(9)(image)

    expected = seeded(crop)
    assert len({x.tobytes() for x in expected}) > 15
    assert np.array_equal(seeded(crop, batch=2, num_parallel_workers=2, python_multiprocessing=True), expected)


def test_transforms_mix_with_functions_that_are_handed_the_generator():
    operations = [vision.RandomCrop(9), lambda image, rng: image + rng.random(), vision.RandomVerticalFlip()]
    assert np.array_equal(seeded(operations, rng=True), seeded(operations, rng=True, batch=2, num_parallel_workers=2))


def test_epochs_differ_and_a_resumed_one_does_not():
    data = ds.NumpySlicesDataset(np.stack([picture()] * 9)).map(vision.RandomCrop(5)).batch(3)
    first, second = reader(data, 2), reader(data, 2)
    start = next(first)
    second.load_state_dict(first.state_dict())
    assert np.array_equal(list(first), list(second))
    assert not np.array_equal(next(first), start)


@pytest.mark.parametrize("operation", [*RANDOM, *FIXED], ids=range(len(RANDOM) + len(FIXED)))
def test_the_input_is_neither_changed_nor_shared(operation):
    image = picture()
    for _ in range(8):
        result = pickle.loads(pickle.dumps(operation))(image)
        assert result.flags.writeable and not np.shares_memory(result, image)
    assert np.array_equal(image, picture())


def many(operation, image, count=2000):
    ds.config.set_seed(1)
    return [x for (x,) in reader(listed(ds, [(image,)] * count).map(operation))]


def test_a_crop_starts_anywhere_equally_often_and_flips_keep_their_odds():
    grid = np.arange(12, dtype=np.uint8).reshape(3, 4)
    corners = Counter(int(x[0, 0]) for x in many(vision.RandomCrop(2), grid))
    assert sorted(corners) == [0, 1, 2, 4, 5, 6] and min(corners.values()) > 280
    assert 340 < sum(x[0, 0] == 3 for x in many(vision.RandomHorizontalFlip(0.2), grid)) < 460
    padded = many(vision.RandomCrop((1, 3), pad_if_needed=True, fill_value=7), np.uint8([[1]]), 50)
    assert {tuple(x[0]) for x in padded} == {(7, 7, 1), (7, 1, 7), (1, 7, 7)}


def test_a_resized_crop_keeps_to_its_scale_and_ratio():
    places = np.dstack(np.indices((60, 80))).astype(np.uint8)
    crops = np.array(many(vision.RandomResizedCrop(80, (0.1, 0.3), (0.5, 2), vision.Inter.NEAREST), places, 500), int)
    heights, widths = (crops[:, -1, -1] - crops[:, 0, 0] + 1).T
    shares, ratios = heights * widths / 4800, np.log2(widths / heights)
    assert 0.09 < shares.min() < 0.11 and 0.29 < shares.max() < 0.32
    assert abs(ratios.mean()) < 0.1 and 0.9 < np.abs(ratios).max() < 1.1
    assert crops[:, 0, 0].min(axis=0).tolist() == [0, 0] and crops[:, -1, -1].max(axis=0).tolist() == [59, 79]


def test_a_rotation_keeps_to_its_angles_and_fills_with_red_green_blue():
    dot = np.zeros((101, 101), np.uint8)
    dot[49:52, 89:92] = 1
    places = np.array([np.argwhere(x).mean(axis=0) - 50 for x in many(vision.RandomRotation((10, 50)), dot, 200)])
    angles = np.degrees(np.arctan2(-places[:, 0], places[:, 1]))
    assert 9 < angles.min() < 12 and 48 < angles.max() < 51
    for image in (picture(), Image.fromarray(picture())):
        assert np.asarray(vision.RandomRotation((45, 45), fill_value=(1, 2, 3))(image))[0, 0].tolist() == [1, 2, 3]


def test_an_image_and_its_mask_are_turned_alike():
    image, mask = vision.RandomRotation(180)(picture(), picture()[..., 0])
    assert np.array_equal(image[..., 0], mask)
    with pytest.raises(RuntimeError, match=r"one height and width, not of \[\(23, 37\), \(5, 5\)\]"):
        vision.RandomCrop(2)(picture(), picture(5, 5))


def test_colours_are_adjusted_in_gray_and_in_floats():
    gray = vision.RandomColorAdjust((2, 2), saturation=0.5, hue=0.5)(Image.fromarray(np.uint8([[10, 200]])))
    assert gray.mode == "L" and np.asarray(gray).tolist() == [[20, 255]]
    green = vision.RandomColorAdjust(hue=(1 / 3, 1 / 3))(np.float32([[[1, 0, 0]]]))
    np.testing.assert_allclose(green, [[[0, 1, 0]]], atol=1e-5)


def test_pillows_modes_and_palettes_are_kept():
    colour = Image.fromarray(picture())
    for image in (colour.quantize(9), colour.convert("1"), colour.convert("RGBA"), colour.convert("F")):
        result = vision.CenterCrop((23, 37))(vision.Pad(2)(vision.RandomHorizontalFlip(1)(image)))
        assert result.mode == image.mode
        assert np.array_equal(result.convert("RGB"), np.asarray(image.convert("RGB"))[:, ::-1])


@pytest.mark.parametrize(
    ("operation", "value", "message"),
    [
        (vision.Resize(4), np.frombuffer(saved(noise(3)), np.uint8), "decode it first"),
        (vision.Decode(), picture(), "decoded already"),
        (vision.Decode(), picture(99), "not an image.*decode=True"),
        (vision.RandomCrop(30), picture(), r"\(30, 30\) does not fit.*pad_if_needed=True"),
        (vision.RandomErasing(), picture(), "put it after ToTensor or HWC2CHW"),
        (vision.Resize(4), picture().astype(np.int64), "cannot hold int64.*TypeCast"),
        (vision.Resize(4), picture().astype(np.int32), "cannot do this to int32.*TypeCast"),
        (vision.ToPIL(), picture().astype(np.float32), "cannot hold float32"),
        (vision.Pad(1, (1, 2, 3)), picture(4, 4, 2), "three values cannot fill 2 channels"),
        (vision.Pad(10**6), picture(), "would have more than 1,073,741,824 values"),
        (vision.Resize(10**6), picture(), "would have more than 1,073,741,824 values"),
        (vision.CenterCrop(2), picture()[:0], "it takes an image"),
    ],
    ids=range(12),
)
def test_what_a_transform_cannot_take_is_named_with_its_row(operation, value, message):
    with pytest.raises(RuntimeError, match=f"map failed on row 0: .*{type(operation).__name__}: .*{message}"):
        made(ds, operation, value)


def test_bytes_are_decoded_however_they_come():
    data = saved(noise(3), "BMP") + bytes(2)  # NumPy's byte strings would hide zeros at the end
    for given in (data, bytearray(data), np.frombuffer(data, np.uint8)):
        assert np.array_equal(vision.Decode()(given), noise(3))
    assert np.array_equal(made(ds, vision.Decode(), data), noise(3))


def test_transforms_print_their_arguments_and_name_their_extra(monkeypatch):
    assert repr(vision.Resize(8, vision.Inter.AREA)) == "Resize(size=8, interpolation=Inter.AREA)"
    assert repr(vision.RandomResizedCrop(8)) == "RandomResizedCrop(size=[8, 8])"
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError, match=r'pip install ".\[vision\]"'):
        vision.Resize(8)(picture())


@pytest.fixture
def photos(here):
    for number, name in enumerate(["cat/1.png", "cat/2020/1.png", "dog/1.png", ".cache/1.png", "dog/.DS_Store"]):
        written(saved(np.full((6 + number, 8, 3), number, np.uint8)), f"photos/{name}")
    return "photos"


def test_a_folder_of_photos_becomes_datasets(photos):
    data = ds.ImageFolderDataset(Path(photos), shuffle=False, num_parallel_workers=2)
    assert data.get_class_indexing() == {"cat": 0, "dog": 1}
    assert data[2][0].tobytes() == Path("photos/dog/1.png").read_bytes()
    assert repr(data).startswith("ImageFolderDataset('photos', column_names=['image', 'label']")
    data = data.map([vision.Decode(), vision.Resize((2, 2)), vision.HWC2CHW()])
    (batch,) = data.to_datasets(8, num_classes=data.num_classes())
    assert np.array_equal(batch.features, np.broadcast_to(np.arange(3).reshape(3, 1, 1, 1), (3, 3, 2, 2)))
    assert batch.labels.argmax(axis=1).tolist() == [0, 0, 1]


def test_what_a_folder_leaves_out_or_lacks_is_told(photos):
    with pytest.warns(dl.DataWarning, match="class_indexing names bird, but"):
        assert len(ds.ImageFolderDataset(photos, class_indexing={"dog": 0, "bird": 1})) == 1
    with pytest.raises(RuntimeError, match="no file that ends in .jpg in a class's folder"):
        len(ds.ImageFolderDataset(photos, extensions=[".jpg"]))
    with pytest.raises(RuntimeError, match="no file at all in a class's folder. Name a folder of such folders"):
        len(ds.ImageFolderDataset("photos/dog"))
    with pytest.raises(RuntimeError, match="asks for row 3"):
        list(ds.ImageFolderDataset(photos, sampler=range(4)))
    written(saved(noise(3)), "photos/loose.png")
    with pytest.warns(dl.DataWarning, match="left out 1 image of .* loose.png"):
        assert len(ds.ImageFolderDataset(photos)) == 3


def test_a_file_that_is_no_image_is_named_and_the_advice_works(photos):
    written("<annotation/>", "photos/dog/1.xml")
    with pytest.raises(RuntimeError, match="1.xml cannot be read .not an image.*pass extensions"):
        list(ds.ImageFolderDataset(photos, decode=True))
    assert len(list(ds.ImageFolderDataset(photos, decode=True, extensions=[".png"]))) == 3


def test_cifar_files_may_have_any_number_of_records_but_no_pickle(here):
    pixels = picture(3, 32, 32, 3)
    written(cifar(pixels[:2], [7, 8], [1, 2]), "in/train.bin")
    written(cifar(pixels[2:], [9], [3]), "in/test.bin")
    images, coarse, fine = next(reader(ds.Cifar100Dataset("in", shuffle=False).batch(9)))
    assert np.array_equal(images, pixels[[2, 0, 1]]) and (coarse.tolist(), fine.tolist()) == ([3, 1, 2], [9, 7, 8])
    written(pickle.dumps({}), "in/data_batch_1")
    with pytest.raises(RuntimeError, match="pickled.*Download the binary version"):
        len(ds.Cifar10Dataset("in"))


def test_the_names_of_the_folders_are_the_label_names(tmp_path):
    for name in ("cat", "Dog"):
        (tmp_path / name).mkdir()
        vision.ToPIL()(np.zeros((4, 4, 3), np.uint8)).save(tmp_path / name / "a.png")

    def names(indexing=None, change=lambda rows: rows, **options):
        rows = ds.ImageFolderDataset(tmp_path, decode=True, class_indexing=indexing).map(vision.ToTensor())
        return next(iter(change(rows).to_datasets(2, **options))).label_names

    assert names(num_classes=2) == names() == ["Dog", "cat"]
    assert names({"cat": 0, "Dog": 1}, num_classes=2) == ["cat", "Dog"]
    assert names(num_classes=3) == names({"cat": 0, "Dog": 2}, num_classes=3) == ["0", "1", "2"]
    assert names(classes=[1, 0]) == ["1", "0"]
    assert names(change=lambda rows: rows.map(lambda label: 1 - label, "label"), num_classes=2) == ["0", "1"]


def test_a_recipe_gives_the_pixels_of_a_pipeline_that_resizes_with_pillow(tmp_path):
    for seed, name in enumerate(["cat/a.jpg", "dog/b.jpg"]):
        (tmp_path / name).parent.mkdir()
        Image.fromarray(np.random.default_rng(seed).integers(0, 256, (60, 80, 3), np.uint8)).save(tmp_path / name)
    steps = [vision.Decode(to_pil=True), vision.Resize((32, 32)), vision.ToTensor()]
    (batch,) = ds.ImageFolderDataset(tmp_path, shuffle=False).map(steps).to_datasets(2, num_classes=2)
    image = dl.encoders.Image((32, 32), channels=3, scale="unit", upright=False)
    recipe = dl.Recipe({"file": image}, {"class": dl.encoders.Classes(batch.label_names)}).fit(tmp_path)
    assert np.allclose(batch.features, recipe.transform(tmp_path).features)
