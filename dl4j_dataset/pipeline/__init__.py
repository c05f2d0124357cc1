"""MindSpore's data pipeline on NumPy alone, ending in DataSets: `import dl4j_dataset.pipeline as ds`.

A NumPy scalar serves wherever a number or a flag is taken, an array or a pandas Series wherever a list is, and any
mapping, such as a tokenizer's result, wherever a dict is. Bad arguments raise TypeError or ValueError at once.

These fail, hang or end the program in MindSpore 2.10, and work here:

- Sources: Python's numbers, strings and lists under NumPy 2; NumPy's dtypes and their names as `column_types`; gzipped
  MNIST, and a `Path` as its folder; folders below a class's folder; CIFAR's files of any length.
- Samplers: an array of weights; a `__len__` or `num_samples` that is too large, for which a sampler gives what it has;
  a list of indices that is empty or longer than the source; `num_shards` above 2**31 - 1; an `offset` above
  `num_shards`.
- Steps: NumPy's integers as a batch size; `take` on an endless input; one dataset that feeds two.
- Transforms: a call on nested lists or a tensor; `Rescale` and `ToTensor` of int64; `PadEnd` with None; `Normalize`
  with a negative mean; `RandomColorAdjust` of a gray image; `Decode` of GIF and WebP; `Resize` of an array with
  ANTIALIAS, and of Pillow's image with AREA or PILCUBIC.

Input that both refuse may raise another type of error here, or sooner, as a negative `shard_id` does. A dead worker and
`OneHot` of a negative class, which end or hang MindSpore's process, are a RuntimeError, as is reading after `stop()`.

MindSpore reads a stream once more to size it in `concat` and `list(dataset)`. That is not done here.
"""

from typing import TYPE_CHECKING

from dl4j_dataset.pipeline import config, transforms, vision
from dl4j_dataset.pipeline._dataset import Dataset
from dl4j_dataset.pipeline._dataset import zip_datasets as zip
from dl4j_dataset.pipeline._emit import DataSets
from dl4j_dataset.pipeline._generator_dataset import GeneratorDataset
from dl4j_dataset.pipeline._image_sources import Cifar10Dataset, Cifar100Dataset, ImageFolderDataset
from dl4j_dataset.pipeline._iterator import EpochIterator
from dl4j_dataset.pipeline._left_out import module_getattr
from dl4j_dataset.pipeline._ready_made import MnistDataset, NumpySlicesDataset, PaddedDataset
from dl4j_dataset.pipeline._samplers import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    SubsetSampler,
    WeightedRandomSampler,
)
from dl4j_dataset.pipeline._schema import Schema
from dl4j_dataset.pipeline._tensor import Tensor

__all__ = [
    "Cifar10Dataset",
    "Cifar100Dataset",
    "DataSets",
    "Dataset",
    "DistributedSampler",
    "EpochIterator",
    "GeneratorDataset",
    "ImageFolderDataset",
    "MnistDataset",
    "NumpySlicesDataset",
    "PKSampler",
    "PaddedDataset",
    "RandomSampler",
    "Sampler",
    "Schema",
    "SequentialSampler",
    "SubsetRandomSampler",
    "SubsetSampler",
    "Tensor",
    "WeightedRandomSampler",
    "config",
    "transforms",
    "vision",
    "zip",
]

if not TYPE_CHECKING:  # a checker should still know which names there are
    __getattr__ = module_getattr(__name__)
