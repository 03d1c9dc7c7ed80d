"""What the tests of groups and covariates found."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from pydistatis._errors import InputError, listing, option, quote
from pydistatis._threads import serial_blas
from pydistatis.core.linalg import Array, double_center
from pydistatis.fit import DistatisResult, distatis
from pydistatis.inference._effect_tests import judge
from pydistatis.inference._effects import Effect
from pydistatis.inference._moved import moved_items
from pydistatis.inference._pvalues import LEVEL, format_pvalue, holm


@dataclass(frozen=True, eq=False, repr=False)
class EffectResult:
    """What `covariate_test` found. `items` is computed on first use.

    Attributes
    ----------
    pvalue, floor : float
        Does the map change? `floor` is the smallest p-value that the test could have given.
    f, r2, f_pvalue, f_floor : float
        PERMANOVA, which also answers to unequal noise. `r2` is a share of all variation between
        the tables; in a test between people, between each person's mean table.
    n_resamples : int
    name : str
        What was tested, as `sentence` calls it.
    fit : DistatisResult

    Examples
    --------
    >>> import pydistatis as pds
    >>> test = pds.covariate_test(pds.distatis(pds.datasets.load_beers()), range(10), rng=0)
    >>> test.differ, test.items.columns.tolist()
    (False, ['share', 'pvalue', 'moved'])
    """

    pvalue: float
    floor: float
    n_resamples: int
    f: float
    r2: float
    f_pvalue: float
    f_floor: float
    name: str
    fit: DistatisResult
    _effect: Effect
    # The resamples that were asked for, and a seed, for the parts that are computed later.
    _asked: int | None
    _seed: int

    @property
    def differ(self) -> bool:
        """Whether `pvalue` is at most 0.05."""
        return self.pvalue <= LEVEL

    @property
    def within(self) -> bool:
        """Whether each person was compared with themselves."""
        return self._effect.within

    @property
    def n_people(self) -> int:
        """How many people the test rests on: within people, those whose tables it tells apart."""
        return int(self._effect.informative.sum())

    @property
    def items(self) -> pd.DataFrame:
        """By item: its `share` of the change, and a `pvalue` that allows for the number of items.

        `moved` is True where both that p-value and the headline one are at most 0.05.
        """
        shares, pvalues = self._items
        columns = {"share": shares, "pvalue": pvalues, "moved": (pvalues <= LEVEL) & self.differ}
        return pd.DataFrame(columns, self.fit.tables.items, copy=True)

    @property
    def moved(self) -> pd.Index:
        """The items that moved, with the largest share first."""
        if not self.differ:
            return self.fit.tables.items[:0]
        items = self.items.sort_values("share", ascending=False, kind="stable")
        return items.index[items["moved"]]

    @property
    def caveat(self) -> str | None:
        """Why the test could not have reached 0.05, or what it leaves out; otherwise None."""
        effect, count = self._effect, self.n_people
        if self.floor > LEVEL:
            verdict = f"the test cannot reach {LEVEL}, so it cannot tell whether {self._claim}."
            if self._asked is not None and self.floor == 1 / (self._asked + 1):
                advice = f"Use {option('n_resamples', 999)} or more."
                return f"With only {self._asked} resamples {verdict} {advice}"
            return f"With {self._shortage} {verdict}"
        if self.within and (others := len(effect.informative) - count):
            return (
                f"This rests on the {count:,} people who have several values of {self.name}; the "
                f"other {others:,} cannot be compared with themselves."
            )
        if effect.tested.shape[1] < effect.columns.shape[1] - 1:
            return "Groups that share no people were not compared: test those on their own."
        return None

    @property
    def sentence(self) -> str:
        """The conclusion in plain words."""
        if self.floor > LEVEL:
            return str(self.caveat)
        shown = format_pvalue(self.pvalue, self.floor)
        if not self.differ:
            return f"There is no evidence that {self._claim} ({shown})."
        text, moved = f"{self._claim[0].upper()}{self._claim[1:]} ({shown}).", self.moved
        if len(moved) > 5:
            return f"{text} {len(moved):,} items moved, most of all {listing(moved[:3])}."
        if len(moved):
            return f"{text} The item{'s' * (len(moved) > 1)} that moved: {listing(moved)}."
        return f"{text} No single item stands out."

    @property
    def _claim(self) -> str:
        return f"the map changes with {self.name}" + ", within people" * self.within

    @property
    def _shortage(self) -> str:
        people = "1 person" if self.n_people == 1 else f"{self.n_people:,} people"
        if self.within:
            return f"only {people} with several values of {self.name},"
        return f"so few different values of {self.name} among {people},"

    @cached_property
    def _items(self) -> tuple[Array, Array]:
        if self.floor == 1:
            return np.zeros(self.fit.tables.n_items), np.ones(self.fit.tables.n_items)
        with serial_blas():
            return moved_items(self._effect, self._asked, self._seed)

    def __repr__(self) -> str:
        lines = [self.sentence]
        if self.caveat not in (None, lines[0]):
            lines.append(str(self.caveat))
        if not np.isnan(self.f):
            lines.append(
                f"PERMANOVA, which also answers to unequal noise: F = {self.f:.3g}, "
                f"R2 = {self.r2:.3g}, {format_pvalue(self.f_pvalue, self.f_floor)}"
            )
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class GroupTestResult(EffectResult):
    """What `group_test` found: all that `EffectResult` has, and each group on its own.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_beers())
    >>> test = pds.group_test(fit, pds.datasets.load_beer_assessors(), rng=0)
    >>> test.sizes.to_dict(), test.rv.shape
    ({'f': 4, 'm': 6}, (2, 2))
    """

    # Each usable table's group, as a place among the labels, and its person.
    _codes: Array
    _labels: pd.Index
    _people: Array

    @property
    def sizes(self) -> pd.Series:
        """The number of usable tables in each group."""
        return pd.Series(np.bincount(self._codes), self._labels, name="tables")

    @cached_property
    def fits(self) -> dict[object, DistatisResult]:
        """A fit of each group alone. A group is left out if its gaps allow none."""
        fit, fits = self.fit, {}
        names, options = fit.tables.names[self._effect.kept], (fit.normalization, fit.similarity)
        for code, label in enumerate(self._labels):
            with suppress(InputError):
                tables = fit.tables.select(names[self._codes == code])
                fits[label] = distatis(tables, fit.n_components, *options)
        return fits

    @property
    def agreement(self) -> pd.Series:
        """The `quality` of each group's own fit. By chance it is higher in a smaller group."""
        values = [self.fits[x].quality if x in self.fits else np.nan for x in self._labels]
        return pd.Series(values, self._labels, name="agreement").where(self.sizes > 1)

    @property
    def rv(self) -> pd.DataFrame:
        """The RV coefficients between the groups' own compromises, on the items that both have."""
        rv = np.where(np.eye(len(self._labels)), 1, np.nan)
        for (i, first), (j, second) in combinations(enumerate(self._labels), 2):
            if first in self.fits and second in self.fits:
                rv[i, j] = rv[j, i] = _rv(self.fits[first].compromise, self.fits[second].compromise)
        return pd.DataFrame(rv, self._labels, self._labels)

    @property
    def pairs(self) -> pd.DataFrame:
        """The test of maps for every two groups; `pvalue` and `floor` have Holm's correction."""
        first, second = np.triu_indices(len(self._labels), 1)
        raw, floors = self._pairs
        return pd.DataFrame(
            {
                "first": self._labels[first],
                "second": self._labels[second],
                "pvalue": holm(raw),
                "raw_pvalue": raw,
                "floor": holm(floors),
                "differ": holm(raw) <= LEVEL,
            }
        )

    @cached_property
    def _pairs(self) -> Array:
        if len(self._labels) == 2:
            return np.array([[self.pvalue], [self.floor]])
        whole, outcomes = self._effect, []
        # Holm's correction multiplies the p-values, and with them their Monte Carlo error.
        n_resamples = self._asked or max(9999, 20 * len(self._labels) ** 2)
        for pair in combinations(range(len(self._labels)), 2):
            members, kept = np.isin(self._codes, pair), whole.kept.copy()
            kept[whole.kept] = members
            people, codes = self._people[members], self._codes[members]
            effect = Effect(
                whole.tables, kept, people, codes, is_covariate=False, fading=whole.fading
            )
            outcomes.append(judge(effect, effect.gram(), n_resamples, self._seed)[0][:2])
        return np.array(outcomes).T

    @property
    def _claim(self) -> str:
        labels = list(map(quote, self._labels))
        named = f"the {len(labels)} groups"
        if len(labels) <= 4:
            named = f"{', '.join(labels[:-1])} and {labels[-1]}"
        return f"the maps of {named} differ" + ", within people" * self.within

    @property
    def _shortage(self) -> str:
        if self.within:
            return super()._shortage
        return f"so few people in the groups ({listing(np.bincount(self._effect.values))}),"

    def __repr__(self) -> str:
        table = pd.concat([self.sizes, self.agreement, self.rv.add_prefix("RV with ")], axis=1)
        return f"{super().__repr__()}\n{table.iloc[:, :8].round(3).to_string(index_names=False)}"


def _rv(first: pd.DataFrame, second: pd.DataFrame) -> float:
    shared = first.index.intersection(second.index)
    if len(shared) < 3:
        return np.nan
    a, b = (x.loc[shared, shared].to_numpy() for x in (first, second))
    if len(shared) < max(len(first), len(second)):
        a, b = double_center(a), double_center(b)
    a, b = a / np.abs(a).max(), b / np.abs(b).max()
    return float(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))
