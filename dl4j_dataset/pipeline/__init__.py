"""MindSpore's data pipeline on NumPy alone, ending in DataSets: `import dl4j_dataset.pipeline as ds`."""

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
