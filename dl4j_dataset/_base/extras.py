"""Imports heavy libraries, and says what to install where that fails."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

_PACKAGES = {"cv2": "opencv-python-headless", "PIL": "pillow", "jpype": "JPype1"}


def need(module: str, extra: str, purpose: str) -> Any:
    """The module, or an ImportError that names the extra."""
    library = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {library}, which comes with the extra dl4j-dataset[{extra}]. "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        ) from error
    except (ImportError, ValueError) as error:  # a ValueError comes from code that was compiled for another NumPy
        raise _unfit(library, error, f"pip install --upgrade {_PACKAGES.get(library, library)}") from error


def load_arrow() -> None:
    """Called before the first table is touched. pyarrow 26 refuses NumPy 1, and does not tell pip so."""
    try:
        importlib.import_module("pyarrow")
    except ImportError as error:
        fix = 'pip install "numpy>=2", or to keep NumPy 1: pip install "pyarrow<26"'
        raise _unfit(
            "pyarrow", error, fix if np.__version__.startswith("1.") else "pip install --upgrade pyarrow"
        ) from error


def _unfit(library: str, error: Exception, fix: str) -> ImportError:
    return ImportError(f"{library} cannot be loaded ({error}). It may not suit NumPy {np.__version__}. Run: {fix}")
