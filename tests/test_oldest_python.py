"""What later Pythons allow and 3.10 does not, where no linter sees it."""

import importlib
import inspect
import pkgutil
from contextlib import suppress
from dataclasses import fields, is_dataclass

import dl4j_dataset


def test_no_field_of_a_dataclass_has_a_list_dict_or_set_for_its_default():
    """Python 3.10 refuses even one that is frozen."""
    kinds = set()
    for found in pkgutil.walk_packages(dl4j_dataset.__path__, "dl4j_dataset."):
        if not found.name.endswith("__main__"):
            with suppress(ModuleNotFoundError):  # of an extra
                kinds |= {kind for _, kind in inspect.getmembers(importlib.import_module(found.name), inspect.isclass)}
    defaults = [(kind, one.name, one.default) for kind in filter(is_dataclass, kinds) for one in fields(kind)]
    assert defaults
    assert [(kind, name) for kind, name, default in defaults if isinstance(default, (list, dict, set))] == []
