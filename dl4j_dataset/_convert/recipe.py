"""`Recipe`: the value of `_prepare`, with the ways to fit it, apply it and keep it."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from dl4j_dataset._base import markup
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import from_keywords, given
from dl4j_dataset._containers import DataSet
from dl4j_dataset._convert.inputs import Input, read_by_recipe
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._io.places import Place, Target, writing
from dl4j_dataset._prepare import recipe_file, recipe_places
from dl4j_dataset._prepare.decoding import decode
from dl4j_dataset._prepare.recipe import BaseRecipe
from dl4j_dataset._sources.column import Key
from dl4j_dataset._sources.opening import open_source
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import DataError, warn


class Recipe(BaseRecipe):
    """Which columns become which arrays, and how. It is frozen: `fit` returns a new one, which can be saved.

    Args:
        features: A dict with an encoder for each column, by its name or position. A list of such dicts gives a
            MultiDataSet with several inputs.
        labels: The same for the outputs; or "features", for an autoencoder.
        id: Rows with the same value in this column are the steps of one sequence.
        time: Sort the steps by this column.
        metadata: Keep this column with each example.
        static: The columns of those inputs that are plain rows beside the sequences, with one value for each.
        lists: With "steps", each row is a sequence, and its lists are the steps.
        labels_per: One label for each "sequence", each "step", or only the "last". A list has one for each output.
        labels_2d: Labels [examples, outputs], for networks that pool or take the last step. It may be a list too.
        align_labels: Whether lists of labels "end" or "start" with their features, where they differ in length.
        window: Cut each series into examples of so many steps, one every `stride` steps.
        stride: By default 1.
        horizon: The steps to forecast. By default 1, and 0 for classes.
        missing: What a missing value means that no encoder fills: an "error", or "drop", "mask" or "keep" as in
            `convert`. By default it is an error, but a missing category becomes zeros with a warning.
        missing_labels: The same for the labels, where they differ from the features.
        layout: "NCW" or "NWC", for sequences.
        dtype: That of every array.
        notes: Lines for people to read, such as the decisions of `suggest`.
        normalizer: What `convert` sets with its flag of that name.
        source: How the training table was written. Fitting sets it.
    """

    @classmethod
    def _of(cls, recipe: BaseRecipe) -> Recipe:
        return (
            recipe
            if isinstance(recipe, Recipe)
            else cls(**{one.name: getattr(recipe, one.name) for one in fields(recipe)})
        )

    @classmethod
    def suggest(cls, source: Any, **options: Any) -> Recipe:
        """What `convert` would do with auto=True and these keywords for reading, not yet fitted. `notes` says why."""
        load_arrow()
        from dl4j_dataset._convert.flags import with_stored_options
        from dl4j_dataset._convert.media import any_recipe_of

        chosen = Settings(**given(from_keywords(Reading, options)), auto=True)
        with Spool() as spool:
            table: Any = open_source(source, chosen, spool, as_table=True)
            return cls._of(any_recipe_of(table, with_stored_options(table, chosen)[0], look_at_all_rows=True)[0])

    def fit(self, source: Any, **options: Any) -> Recipe:
        """A new recipe that has learnt from these training rows, and forgotten any earlier ones. It streams.

        The source is anything that `convert` reads, a dict of columns, or a list of rows as dicts. The keywords say how
        a text file is written, as separator=";" does.
        """
        load_arrow()
        from dl4j_dataset._prepare.fitting import fit_parts

        with Spool() as spool:
            found = self._forgetting()._read(source, options, spool, to_fit=True)
            return self._of(fit_parts([found.examples])[0].recipe)  # type: ignore[list-item]

    def transform(self, source: Any, *, labels: bool = True, **options: Any) -> DataSet | Any:
        """The DataSet, or MultiDataSet, of these rows. Columns are found by name, and those of labels may be absent.

        A dict of single values is one row. With labels=False a forecast also gets the windows whose future is not
        known yet, as far as its stride reaches. For data that does not fit in memory, pass the recipe to `convert`.
        """
        load_arrow()
        from dl4j_dataset._prepare.fitting import report_narrowing

        if not self.is_fitted:
            raise DataError("the recipe is not fitted. Call fit(training_data), and use the recipe that it returns")
        with Spool() as spool:
            examples: Any = (self if labels else self._without_labels())._read(source, options, spool).examples
            report_narrowing(examples)
            pieces = list(examples.pieces())
        return pieces[0] if len(pieces) == 1 else type(pieces[0]).merge(pieces, layout=self.layout)

    def _read(self, source: Any, options: dict[str, Any], spool: Spool, *, to_fit: bool = False) -> Input:
        found = read_by_recipe(source, self, Settings(**given(from_keywords(Reading, options))), spool, to_fit=to_fit)
        for note in () if to_fit else found.dropped:
            warn(f"{note}, so the examples are fewer than the input's. The recipe's `missing` says so")
        return found

    def decode(self, output: Any, mask: Any = None) -> dict[Key, list[Any]]:
        """What a network's output means: for each label column, a list with an entry for each example.

        A class is its name, which also has `.probability` and `.probabilities`; a number is in its own units. Of
        sequences the last step counts that `mask` shows, or with labels_per="step" each of them. For several outputs,
        pass lists.
        """
        if not self.is_fitted:
            raise DataError("the recipe is not fitted, so it knows neither classes nor units")
        return decode(self, output, mask)

    def save(self, target: Target) -> None:
        """Write it as JSON. A path is replaced in one step."""
        content = recipe_file.to_bytes(self)
        with writing(target) as writer:
            writer.write(content)

    @classmethod
    def load(cls, source: Place) -> Recipe:
        """Read a recipe's file, or the one that `convert` saved with this output."""
        return recipe_file.read(cls, recipe_places.locate(source))

    def _repr_html_(self) -> str:
        from dl4j_dataset._inspect.recipes import recipe_facts

        facts = recipe_facts(self)
        parts = [
            markup.table(
                [f"{side} {index}", "channels", "encoder"],
                [(one["column"], one["channels"] or "?", one["encoder"]) for one in columns],
            )
            for side in ("input", "output")
            for index, columns in enumerate(facts[f"{side}s"])
        ]
        settings = facts["settings"] | ({"normalizer": facts["normalizer"]} if self.normalizer else {})
        if self.labels == "features":
            parts.append(markup.paragraph("The labels are the features."))
        if settings:
            parts.append(markup.table(["setting", "value"], list(settings.items())))
        return markup.card("Recipe, fitted" if self.is_fitted else "Recipe, not yet fitted", parts)
