"""Which attributes or words tell the items apart, and which are characteristic of each item.

Both tests add up the panel's values into an items x variables table, and compare it with the tables
that chance would give. Ratings, ticks and rare words are put on one scale first, so that the
step-down maximum can allow for the number of totals.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pydistatis._errors import listing
from pydistatis._random import Rng
from pydistatis.core.linalg import Array, ratio
from pydistatis.core.passes import person_sums
from pydistatis.inference._permute import Scheme, rounds, shuffles
from pydistatis.inference._pvalues import LEVEL, false_discovery, in_order, step_down_exceedances


class Chance(NamedTuple):
    """Items x variables totals, and how they would fall if all items were alike.

    `totals_of` gives the totals of some arrangements of `scheme`, at a cost of about `cells` each.
    Over all arrangements the totals have this `mean`, `variance` and `third` central moment.
    Even all of them could give no p-value below `floor`.
    """

    totals: Array
    mean: Array
    variance: Array
    third: Array
    scheme: Scheme
    totals_of: Callable[[Array], Array]
    cells: int
    floor: float = 0.0


def shuffled_within_people(values: Array, seen: Array, people: Array) -> Chance:
    """Shuffle the items of (tables, items, variables) values, by one order for each person.

    Two items can trade places only if the same of that person's tables have them, as `seen` says.
    """
    from scipy import sparse

    own = person_sums(values, people)
    count, n, width = own.shape
    strata = np.zeros((count, n), int)
    if not seen.all():
        for person in range(count):
            strata[person] = np.unique(seen[people == person].T, axis=0, return_inverse=True)[1]

    # Each person adds one value from the item's stratum, independently, so their moments add up.
    moments = np.zeros((3, n, width))
    for rows, codes in zip(own, strata, strict=True):
        members = codes == np.arange(codes.max() + 1)[:, None]
        shares = members / members.sum(axis=1, keepdims=True)
        centres = (shares @ rows)[codes]
        squares = (rows - centres) ** 2
        moments += (
            centres,
            (shares @ squares)[codes],
            (shares @ (squares * (rows - centres)))[codes],
        )

    flat, n_filled = own.reshape(count * n, width), np.count_nonzero(own)
    is_sparse = n_filled < own.size / 20
    source = sparse.csr_array(flat) if is_sparse else flat

    def totals_of(orders: Array) -> Array:
        # A matrix that picks one row of each person adds them up without copying any.
        picks = (orders + n * np.arange(count)[:, None]).mT.ravel()
        starts = np.arange(0, len(picks) + 1, count)
        picker = sparse.csr_array(
            (np.ones(len(picks)), picks, starts), (len(starts) - 1, len(flat))
        )
        totals = picker @ source
        return np.reshape(totals.toarray() if is_sparse else totals, (len(orders), n, width))

    mean, variance, third = moments
    cells = 8 * n * (count + width) + (n_filled if is_sparse else own.size // 8)
    # To reorder everyone's items alike changes nothing.
    common = np.unique(strata.T, axis=0, return_inverse=True)[1]
    scheme, alike = shuffles(strata), shuffles(common[None])
    floor = alike.n_ways / scheme.n_ways if np.isfinite(scheme.n_ways) else 0.0
    return Chance(own.sum(axis=0), mean, variance, third, scheme, totals_of, cells, floor)


def dealt_at_random(counts: Array) -> Chance:
    """Deal out the uses of the words again, so that each item and each word keeps its total."""
    from scipy.stats import random_table

    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    total, tables = rows.sum(), random_table(rows, columns)
    by_item, by_word = rows[:, None] / total, columns / total
    # The moments of the hypergeometric distribution, for a large total.
    mean = total * by_item * by_word
    variance = mean * (1 - by_item) * (1 - by_word)
    third = variance * (1 - 2 * by_item) * (1 - 2 * by_word)
    scheme = Scheme(lambda stream, size: tables.rvs(size, random_state=stream))
    return Chance(counts, mean, variance, third, scheme, lambda drawn: drawn, 8 * counts.size)


def _surprises(totals: Array, chance: Chance) -> Array:
    """Return how far each total lies from its mean, on about the scale of a normal deviate.

    By plain z-scores, a word that two people happened to share would outdo any common one. So
    this is the signed root of the deviance of a Poisson count with the same three moments. It is
    the z-score where chance is symmetric, and the root of the G statistic for a rare word.
    """
    departures = totals - chance.mean
    excess = np.maximum(departures * ratio(chance.third, chance.variance**2), -1 + 1e-12)
    excess = np.where(np.abs(excess) < 1e-4, 1e-4, excess)
    shrinkage = 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
    return departures * ratio(np.sqrt(shrinkage), np.sqrt(chance.variance))


@dataclass(frozen=True, eq=False, repr=False)
class DescriptionResult:
    """What `attribute_test` or `word_test` found.

    All p-values but the raw ones allow for the number of tests. Those of whole attributes hold the
    share of false findings to their level; the others, the chance of any false finding.

    Attributes
    ----------
    noun : {"attribute", "word"}
    n_resamples : int
    exact : bool
        Whether every possible shuffle was tried.
    floor : float
        The smallest p-value that the test could give.

    Examples
    --------
    >>> import pydistatis as pds
    >>> fit = pds.distatis(pds.datasets.load_faces())
    >>> counts = {"bearded": [9, 0, 0, 0, 0, 0], "calm": [3, 5, 4, 5, 4, 3]}
    >>> pds.word_test(fit, counts, rng=0).characteristic["word"].tolist()
    ['bearded']
    """

    noun: Literal["attribute", "word"]
    n_resamples: int
    exact: bool
    floor: float
    _values: pd.DataFrame
    _surprises: Array
    _cell_pvalues: Array
    _variables: pd.DataFrame

    @property
    def values(self) -> pd.DataFrame:
        """Items x variables: the attributes' means, or the words' counts."""
        return self._values.copy()

    @property
    def variables(self) -> pd.DataFrame:
        """By attribute or word, whether the items differ in it: pvalue, raw_pvalue and differ."""
        return self._variables.copy()

    @property
    def pvalues(self) -> pd.Series:
        """The column pvalue of `variables`."""
        return self.variables["pvalue"]

    @property
    def differing(self) -> pd.Index:
        """The attributes or words that tell the items apart."""
        return self._variables.index[self._variables["differ"]]

    @property
    def item_pvalues(self) -> pd.DataFrame:
        """Items x variables: whether the item is high or low in an attribute, or high in a word."""
        return pd.DataFrame(self._cell_pvalues, self._values.index, self._values.columns, copy=True)

    @property
    def characteristic(self) -> pd.DataFrame:
        """A row for each finding in `item_pvalues`, by item and with the clearest first.

        The columns are item, attribute or word, value, high (False if it is low) and pvalue.
        """
        rows, columns = np.nonzero(self._cell_pvalues <= LEVEL)
        order = np.lexsort((-np.abs(self._surprises[rows, columns]), rows))
        found = rows[order], columns[order]
        return pd.DataFrame(
            {
                "item": self._values.index[found[0]],
                self.noun: self._values.columns[found[1]],
                "value": self._values.to_numpy()[found],
                "high": self._surprises[found] > 0,
                "pvalue": self._cell_pvalues[found],
            }
        )

    @property
    def by_item(self) -> pd.Series:
        """What is characteristic of each item, in a few words; "" if nothing is."""
        found, texts = self.characteristic, dict.fromkeys(self._values.index, "")
        for item, own in found.groupby("item", sort=False):
            sides = {"high in ": own[own["high"]], "low in ": own[~own["high"]]}
            texts[item] = "; ".join(
                side * (self.noun == "attribute") + ", ".join(map(str, rows[self.noun]))
                for side, rows in sides.items()
                if len(rows)
            )
        return pd.Series(list(texts.values()), self._values.index, name="characteristic")

    @property
    def caveat(self) -> str | None:
        """Why the test could not have found anything, if so."""
        if self.floor <= LEVEL:
            return None
        cause = "the assessors and items" if self.exact else "the resamples"
        return f"No {self.noun} can be shown to tell the items apart: {cause} are too few."

    @property
    def sentence(self) -> str:
        """The conclusion, in plain words."""
        if self.caveat is not None:
            return self.caveat
        count, n_items = len(self._variables), len(self._values)
        tested = f"{count:,} {self.noun}{'s' * (count != 1)}"
        allowing = " (p ≤ 0.05, allowing for their number)" if count > 1 else " (p ≤ 0.05)"
        if self.noun == "word":
            n_described = (self._cell_pvalues <= LEVEL).any(axis=1).sum()
            verb = "has" if n_described == 1 else "have"
            found = f"{n_described or 'None'} of the {n_items:,} items {verb} characteristic words"
            return f"{found}, among {tested}{allowing}."
        if count == 1:
            verb = "tells" if len(self.differing) else "is not shown to tell"
            return (
                f"The attribute {listing(self._variables.index)} {verb} the items apart{allowing}."
            )
        others = self._variables.index.difference(self.differing, sort=False)
        verb = "tells" if len(self.differing) < 2 else "tell"
        text = f"{len(self.differing) or 'None'} of the {tested} {verb} the items apart{allowing}."
        if 0 < len(others) < count:
            text += f" That is not shown for {listing(others)}."
        return text

    def __repr__(self) -> str:
        lines = [f"  {item}: {text}" for item, text in self.by_item.items() if text]
        more = [f"  and {len(lines) - 20:,} more items"] * (len(lines) > 20)
        return "\n".join([self.sentence, *lines[:20], *more])


def describe(
    noun: Literal["attribute", "word"],
    values: pd.DataFrame,
    chance: Chance,
    n_resamples: int | None,
    rng: Rng,
) -> DescriptionResult:
    """Test each variable over all items, and each item in each variable."""

    def statistics(totals: Array) -> tuple[Array, Array]:
        surprises = _surprises(totals, chance)
        # A word that an item did not get says little, since nobody was asked about it.
        cells = surprises if noun == "word" else np.abs(surprises)
        return np.einsum("biv,biv->bv", surprises, surprises), cells.reshape(len(totals), -1)

    # Round-off must not break a tie with the data.
    overall, cells = (x[0] - 1e-6 * (1 + np.abs(x[0])) for x in statistics(chance.totals[None]))

    def exceedances(arrangements: Array) -> Array:
        null_overall, null_cells = statistics(chance.totals_of(arrangements))
        raw = (null_overall >= overall).sum(axis=0)
        by_variable = step_down_exceedances(null_overall, overall)
        return np.concatenate([raw, by_variable, step_down_exceedances(null_cells, cells)])

    # Attributes are few and chosen in advance, and many of them are expected to differ.
    least = min(40 * len(overall), 10_000) - 1 if noun == "attribute" else 0
    title = f"Test of the {noun}s"
    for resamples in rounds(
        title, chance.scheme, n_resamples, rng, cells=chance.cells, least=least
    ):
        pvalues = resamples.pvalues(resamples.total(exceedances))
        raw, by_maximum, by_cell = np.split(pvalues, [len(overall), 2 * len(overall)])
        adjusted = false_discovery(raw) if noun == "attribute" else in_order(by_maximum, overall)
        by_cell = in_order(by_cell, cells)
        if resamples.settles(adjusted) and resamples.settles(by_cell):
            break
    columns = {"pvalue": adjusted, "raw_pvalue": raw, "differ": adjusted <= LEVEL}
    return DescriptionResult(
        noun,
        resamples.n_resamples,
        resamples.exact,
        max(resamples.floor, chance.floor),
        values,
        _surprises(chance.totals, chance),
        by_cell.reshape(values.shape),
        pd.DataFrame(columns, values.columns),
    )
