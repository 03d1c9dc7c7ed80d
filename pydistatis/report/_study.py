"""A fit, with all that the user says about its tables and items, checked against it."""

from dataclasses import replace

import pandas as pd

import pydistatis as pds
from pydistatis._errors import InputError, option
from pydistatis._output import Place
from pydistatis.fit import DistatisResult, check_fit, is_pile_code
from pydistatis.inference import table_groups, table_values
from pydistatis.report._options import Options
from pydistatis.report._section import counted
from pydistatis.tables.labels import group_codes
from pydistatis.tables.wording import noun_of


class Study:
    """What a report is about. Whatever is wrong with it is an error here, before any long work."""

    def __init__(self, fit: DistatisResult, options: Options) -> None:
        check_fit(fit)
        if options.clusters is not None:
            fit = replace(fit, tables=fit.tables.with_clusters(options.clusters))
        self.fit, self.tables, self.options = fit, fit.tables, options
        self.noun = noun_of(fit.tables)
        people = self.tables.clusters
        self.n_people = len(self.tables) if people is None else people.nunique()
        self.units = f"{self.noun}s" if self.n_people == len(self.tables) else "people"
        self._check_numbers()

        self.groups, self.item_groups = fit.groups, None
        if options.groups is not None:
            codes, labels = table_groups(fit, options.groups, None)
            self.groups = pd.Series(labels[codes], self.tables.names)
        if options.item_groups is not None:
            codes, labels = group_codes(options.item_groups, self.tables.items, "item_groups")
            self.item_groups = pd.Series(labels[codes], self.tables.items)
        self.covariates = [
            pd.Series(table_values(fit, values, None), self.tables.names, name=name)
            for name, values in self._given_covariates().items()
        ]
        self.words, self.word_counts = self._counted_words()

    @property
    def inputs(self) -> list[Place]:
        """The files that the tables, and all that describes them, were read from."""
        given = (self.fit.groups, *vars(self.options).values(), *self._given_covariates().values())
        noted = [path for own in given for path in getattr(own, "attrs", {}).get("paths", ())]
        return [*self.tables.paths, *noted]

    @property
    def description(self) -> str:
        """The study's size, for a heading."""
        tables = self.tables
        if self.noun == "table":
            return tables.describe()
        who = counted(len(tables), self.noun)
        if self.noun == "session":
            who = f"{counted(self.n_people, 'assessor')} in {who}"
        return f"{counted(tables.n_items, 'item')}, as seen by {who}"

    def _check_numbers(self) -> None:
        options, tables = self.options, self.tables
        if options.axes != (1, 2) and max(options.axes) > self.fit.n_components:
            raise InputError(
                f"Axis {max(options.axes)} cannot be drawn: the fit keeps {self.fit.n_components}. "
                f"Keep more with {option('n_components', max(options.axes))}."
            )
        if (options.cut or 0) > tables.n_items:
            raise InputError(f"{tables.n_items} items cannot be cut into {options.cut} groups.")
        if options.shared is not None and tables.kind != "blocks":
            raise InputError(f"{option('shared', options.shared)} applies only to blocks.")

    def _given_covariates(self) -> dict[str, object]:
        given = self.options.covariates
        if isinstance(given, pd.Series):
            return {"covariate" if given.name is None else str(given.name): given}
        if given is not None and not hasattr(given, "items"):
            raise InputError("covariates must be a Series, a DataFrame, or a dict of them by name.")
        return {} if given is None else {str(name): values for name, values in given.items()}

    def _pile_names(self) -> pd.DataFrame | None:
        """Return a sort's own frame, unless it only numbers the piles."""
        if self.tables.kind != "sorting" or (piles := self.tables.frame) is None:
            return None
        used = pd.Index(piles.to_numpy().ravel()).dropna().unique()
        return None if all(is_pile_code(str(name)) for name in used) else piles

    def _counted_words(self) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
        """Return the counts by assessor where they are known, and their sums by item."""
        options, given = self.options, self.options.vocabulary
        texts = self._pile_names() if given is None else pd.DataFrame(given)
        splitting = {
            name: getattr(options, name) for name in ("separator", "stop_words", "verbatim")
        }
        if texts is None or all(map(pd.api.types.is_numeric_dtype, texts.dtypes)):
            for name in ("separator", "verbatim", *("stop_words", "stretch") * (given is None)):
                if getattr(options, name):
                    raise InputError(
                        f"{option(name)} needs free text, from {option('vocabulary')}."
                    )
            if given is None or texts is None:
                return None, None
            unwanted = {word.casefold() for word in options.stop_words}
            words = counts = texts.loc[:, [str(x).casefold() not in unwanted for x in texts]]
        else:
            words = pds.count_words(texts, by_assessor=True, **splitting)
            counts = words.groupby(level="item", sort=False).sum()
        if given is None:
            # Names that nobody else used describe nothing.
            return (
                (words, counts)
                if ((words > 0).groupby(level=0).any().sum() > 1).any()
                else (None, None)
            )
        if pds.project_words(self.fit, counts).empty:
            raise InputError("The vocabulary has no words.")
        return words, counts
