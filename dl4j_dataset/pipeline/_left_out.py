"""The names of MindSpore that this package does not have, and what to use in their place."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_OWN_FUNCTION = "Give `map` a function of your own"
_SAVE = "To keep data, use dl4j_dataset.save_batches; to keep a position, an iterator's state_dict()"
_TEXT = "For words and characters use dl4j_dataset.encoders.Text, or give `map` any tokenizer"
_DEVICES = "It serves MindSpore's devices. To feed DL4J, use to_datasets"
_LOOP = "It serves MindSpore's training loop. Do the work in your loop over the batches, and resume with state_dict()"
_CACHE = "To read prepared rows again quickly, write them once with dl4j_dataset.save_batches"


def _table(advice: Mapping[str, str]) -> dict[str, str]:
    return {name: text for names, text in advice.items() for name in names.split()}


_DATASETS = _table(
    {
        "FashionMnistDataset KMnistDataset": "MnistDataset reads its files, which have the same format",
        "EMnistDataset QMnistDataset": "Read its IDX files with dl4j_dataset.convert, or give arrays to "
        "NumpySlicesDataset",
        "Caltech101Dataset Caltech256Dataset Food101Dataset LFWDataset LSUNDataset OmniglotDataset "
        "RenderedSST2Dataset": "ImageFolderDataset reads its folder of classes",
        "CSVDataset": "Read the file with dl4j_dataset.convert or a Recipe, or give its columns to NumpySlicesDataset",
        "TextFileDataset LineReader": "Use GeneratorDataset(lambda: open(path), 'text')",
        "RandomDataset FakeImageDataset": "Give random arrays to NumpySlicesDataset",
        "MindDataset OBSMindDataset TFRecordDataset": "Read the records with their own library, in a function that "
        "you give to GeneratorDataset",
        "BatchDataset BucketBatchByLengthDataset ConcatDataset FilterDataset MapDataset PaddedBatchDataset "
        "ProjectDataset RenameDataset RepeatDataset ShuffleDataset SkipDataset TakeDataset ZipDataset MappableDataset "
        "SourceDataset": "Every step gives a Dataset: call the method, as in data.batch(32)",
        "BatchInfo": "A callable batch size and per_batch_map are handed one",
        "DictIterator TupleIterator": "Call create_dict_iterator or create_tuple_iterator",
        "BuiltinSampler IterSampler": "Subclass Sampler, or pass any iterable of indices as sampler",
        "Shuffle": "Pass shuffle=True or False, or call shuffle(buffer_size)",
        "DatasetCache": _CACHE,
        "DSCallback WaitedDSCallback sync_wait_for_dataset": _LOOP,
        "serialize deserialize compare show": f"To see a pipeline, print it. {_SAVE}",
        "set_seed get_seed get_num_parallel_workers get_multiprocessing_start_method": "It is in `config`",
        "text": _TEXT,
        "audio": _OWN_FUNCTION,
        "debug DebugHook": "To look at rows, give `map` a function that prints them",
        "utils": "To look at images, use dl4j_dataset.plot",
    }
)
_VISION = _table(
    {
        "HorizontalFlip": "Use RandomHorizontalFlip(1)",
        "VerticalFlip": "Use RandomVerticalFlip(1)",
        "Rotate": "Use RandomRotation((degrees, degrees))",
        "AdjustBrightness AdjustContrast AdjustHue AdjustSaturation": "Use RandomColorAdjust with equal ends, as in "
        "brightness=(1.2, 1.2)",
        "RandomColor": "Use RandomColorAdjust(saturation=...)",
        "Crop ResizedCrop FiveCrop TenCrop SlicePatches SliceMode Erase": f"{_OWN_FUNCTION} that slices the array",
        "PadToSize": "Use Pad, or CenterCrop, which pads a smaller image",
        "NormalizePad": "Use Normalize, and then transforms.PadEnd",
        "ToType": "Use transforms.TypeCast",
        "ToNumpy": "Use numpy.asarray. A `map` that ends in one of Pillow's images gives an array anyway",
        "MixUp MixUpBatch CutMixBatch ImageBatchFormat": f"{_OWN_FUNCTION} after `batch`, with rng=True",
        "read_file read_image ImageReadMode": "Use numpy.fromfile(path, 'uint8'), and then Decode",
        "get_image_size get_image_num_channels": "Use the array's shape",
        "encode_jpeg encode_png write_file write_jpeg write_png": "Use ToPIL()(image).save(path)",
        "DecodeVideo VideoDecoder read_video read_video_timestamps": "Read frames with a video library, in a source "
        "of your own",
        "BoundingBoxAugment RandomCropWithBBox RandomHorizontalFlipWithBBox RandomResizeWithBBox ResizeWithBBox "
        "RandomResizedCropWithBBox RandomVerticalFlipWithBBox": f"{_OWN_FUNCTION} over both columns, with rng=True",
        "AdjustGamma AdjustSharpness Affine AutoAugment AutoAugmentPolicy AutoContrast ConvertColor ConvertMode "
        "Equalize GaussianBlur Grayscale HsvToRgb Invert LinearTransformation Perspective Posterize RandAugment "
        "RandomAdjustSharpness RandomAffine RandomAutoContrast RandomEqualize RandomGrayscale RandomInvert "
        "RandomLighting RandomPerspective RandomPosterize RandomResize RandomSelectSubpolicy RandomSharpness "
        "RandomSolarize RgbToHsv Solarize TrivialAugmentWide UniformAugment": f"{_OWN_FUNCTION} that calls OpenCV, or "
        "after ToPIL() Pillow. With rng=True it is handed a generator to draw from",
        "c_transforms py_transforms transforms utils": "The transforms, Inter and Border are in `vision` itself",
        "not_random": "No function needs that mark",
    }
)
_TRANSFORMS = _table(
    {
        "Concatenate Fill Mask Relational Slice Unique Plugin": f"{_OWN_FUNCTION} that calls NumPy",
        "Duplicate": "Use map(lambda x: (x, x), output_columns=[...])",
        "RandomApply RandomChoice RandomOrder": f"{_OWN_FUNCTION}, with rng=True, that picks the transforms to call",
        "c_transforms py_transforms transforms": "The transforms are in `transforms` itself",
        "not_random": "No function needs that mark",
    }
)
_SETTINGS = _table(
    {
        "auto_num_workers enable_autotune autotune_interval": "Use set_num_parallel_workers, or set them on each step",
        "auto_offload sending_batches dynamic_shape": _DEVICES,
        "monitor_sampling_interval": "To see where the time goes, use cProfile",
        "callback_timeout fast_recovery": _LOOP,
        "enable_watchdog multiprocessing_timeout_interval": "Leave the call out: a dead worker is always an error",
        "debug_mode": "Leave the call out: with one worker, the default, all code runs in the caller",
        "error_samples_mode ErrorSamplesMode": "Catch the error in your own function, and `filter` the row out",
        "iterator_mode": "Leave the call out: rows are always copies",
        "video_backend": "Read frames with a video library, in a source of your own",
        "load": "Call the functions that set each value",
    }
)
_METHODS = _table(
    {
        "device_que send recv": _DEVICES,
        "sync_wait sync_update set_init_step get_init_step": _LOOP,
        "build_vocab build_sentencepiece_vocab": _TEXT,
        "save to_json": _SAVE,
        "num_parallel_workers python_multiprocessing sampler children": "To see how each step was set up, print the "
        "dataset",
        "column_names": "Call get_col_names()",
        "batch_size": "Call get_batch_size()",
        "dataset_size": "Call get_dataset_size()",
        "source_len": "Call len() on your source",
    }
)
_KEYWORDS = {"cache": _CACHE, "callbacks": _LOOP, "offload": _DEVICES}

_ADVICE: dict[str, Callable[[str], str | None]] = {
    "pipeline": lambda name: (
        _DATASETS.get(name)
        or (
            "Read its files in a function or a class of your own, and give that to GeneratorDataset"
            if name.endswith("Dataset")
            else None
        )
    ),
    "vision": _VISION.get,
    "transforms": _TRANSFORMS.get,
    "config": lambda name: _SETTINGS.get(name.removeprefix("set_").removeprefix("get_")),
    "dataset": _METHODS.get,
    "transform": {"device": "Transforms run on the processor: leave the call out"}.get,
}


def missing(kind: str, owner: str, name: str) -> AttributeError:
    """`owner` is worded as Python would, as in "module 'x'"."""
    advice = _ADVICE[kind](name)
    return AttributeError(
        f"{owner} has no attribute {name!r}" + (f", which is MindSpore's. {advice}" if advice else "")
    )


def module_getattr(module: str) -> Callable[[str], Any]:
    def refuse(name: str) -> Any:
        raise missing(module.rpartition(".")[2], f"module {module!r}", name)

    return refuse


def refusing_left_out(function: F) -> F:
    """Take MindSpore's further keywords, as long as they ask for nothing."""

    @functools.wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for keyword in _KEYWORDS.keys() & options.keys():
            if options.pop(keyword) not in (None, False):
                raise TypeError(f"{keyword}= is MindSpore's, and is left out here. {_KEYWORDS[keyword]}")
        return function(*arguments, **options)

    return cast(F, checked)
