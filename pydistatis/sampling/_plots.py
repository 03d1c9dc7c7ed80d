"""Histograms of samples under their densities."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pydistatis._errors import InputError
from pydistatis._options import whole_number
from pydistatis._random import Rng, generator
from pydistatis.sampling._adapters import DistributionLike, as_distribution
from pydistatis.sampling._arguments import interval, within
from pydistatis.sampling._check import check_sample, draws_of
from pydistatis.sampling._chunks import Floats
from pydistatis.sampling._closed_forms import Cauchy, Logistic
from pydistatis.sampling._distribution import Distribution
from pydistatis.sampling._inverse_transform import inverse_transform

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sky blue and vermilion from Okabe and Ito's colour-blind-safe palette.
_BARS, _CURVE = "#56B4E9", "#D55E00"
_MOST_BINS = 10_000


def _view(law: Distribution) -> tuple[float, float]:
    """Return the central 99.8%, with heavy tails cut at five interquartile ranges."""
    levels = [0, 0.001, 0.01, 0.25, 0.5, 0.75, 0.99, 0.999, 1]
    least, low, lowish, first, median, third, highish, high, greatest = np.asarray(
        law.ppf(levels), float
    ).tolist()
    reach = 5 * (third - first) or np.inf
    # A distant second hump is no heavy tail: its last 1% is not spread out.
    if median - low > 1.5 * (median - lowish):
        low = max(low, median - reach)
    if high - median > 1.5 * (highish - median):
        high = min(high, median + reach)
    # An end of the support that is nearly in view belongs in it.
    margin = 0.1 * (high - low)
    return least if low - least <= margin else low, greatest if greatest - high <= margin else high


def _draw_masses(ax: "Axes", draws: Floats, law: Distribution, low: float, high: float) -> None:
    inside = draws[(draws >= low) & (draws <= high)]
    likely = np.asarray(law.ppf(np.linspace(0.0005, 0.9995, 1000)), float)
    values = np.union1d(inside, likely[(likely >= low) & (likely <= high)])
    if len(values) > _MOST_BINS:
        raise InputError(f"There are {len(values):,} different values to draw; narrow the limits.")
    shares = np.bincount(values.searchsorted(inside), minlength=len(values)) / len(draws)
    width = 0.8 * np.diff(values).min() if len(values) > 1 else 0.8
    ax.bar(values, shares, width, color=_BARS, label="sample")
    ax.plot(values, law.pdf(values), "o", color=_CURVE, markersize=4, label="probability")
    ax.set_ylabel("probability")


def _draw_density(ax: "Axes", draws: Floats, law: Distribution, edges: Floats) -> None:
    counts, _ = np.histogram(draws, edges)
    # Scaled by the whole sample. Scaling by the draws in view would lift the bars off the curve.
    heights = counts / (len(draws) * np.diff(edges))
    style: Any = {"color": _BARS, "edgecolor": "white", "linewidth": 0.4 * (len(counts) <= 100)}
    ax.bar(edges[:-1], heights, np.diff(edges), align="edge", label="sample", **style)
    x = np.linspace(edges[0], edges[-1], 2001)[1:-1]
    density = law.pdf(x)
    ax.plot(x, density, color=_CURVE, linewidth=2, label="density")
    # A pole would flatten everything else.
    top = max(heights.max(), min(np.nanmax(density), 1.5 * heights.max()) or np.nanmax(density))
    ax.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.1 * top or 1), ylabel="density")


def plot_sample(
    sample: ArrayLike,
    distribution: DistributionLike,
    ax: "Axes | None" = None,
    *,
    bins: int = 50,
    limits: tuple[float, float] | None = None,
) -> "Axes":
    """Draw a sample's histogram under its distribution's density.

    Parameters
    ----------
    sample : array
    distribution : anything that `inverse_transform` takes
    ax : matplotlib Axes, optional
        By default, a new pyplot figure's.
    bins : int
        A discrete distribution gets a bar for each value instead.
    limits : (float, float), optional
        The range to show; by default, heavy tails are cut. Draws out of view still count in the
        scale of the bars, and the axis label gives their share.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> draws = inverse_transform(Cauchy(), 10_000, rng=0)
    >>> plot_sample(draws, Cauchy(), Figure().subplots()).get_xlabel()
    'value (6.4% of draws are out of view)'
    """
    law, draws, bins = as_distribution(distribution), draws_of(sample), whole_number("bins", bins)
    if bins > _MOST_BINS:
        raise InputError(f"bins must be from 1 to {_MOST_BINS:,}; got {bins}.")
    law.support()  # refuses labels, before a figure is opened
    low, high = _view(law) if limits is None else interval("limits", limits)
    within("limits", np.array([low, high]), "finite")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    if law._discrete or low == high:
        _draw_masses(ax, draws, law, low, high)
    else:
        _draw_density(ax, draws, law, np.linspace(low, high, bins + 1))
    hidden = 100 * np.mean((draws < low) | (draws > high))
    shown = np.format_float_positional(hidden, precision=2, fractional=False, trim="-")
    ax.set_xlabel(f"value ({shown}% of draws are out of view)" if hidden else "value")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="best")
    return ax


def comparison_figure(
    sample: ArrayLike,
    distribution: DistributionLike,
    rng: Rng = None,
    *,
    bins: int = 50,
    limits: tuple[float, float] | None = None,
) -> "Figure":
    """Draw a sample beside one of the same size from SciPy's own sampler, each with its test.

    Parameters
    ----------
    sample : array
    distribution : anything that `inverse_transform` takes
        If SciPy has no sampler for it, the figure has one panel.
    rng : optional
        As in `inverse_transform`. SciPy's sample gets a separate stream, seeded from it.
    bins, limits : optional
        As in `plot_sample`.

    Returns
    -------
    matplotlib.figure.Figure
        Not managed by pyplot: save it, or show it in a notebook.

    Examples
    --------
    >>> figure = comparison_figure(inverse_transform(Logistic(), 500, rng=0), Logistic(), rng=0)
    >>> [ax.get_title().splitlines()[0] for ax in figure.axes]
    ['Inverse transform', "SciPy's own sampler"]
    """
    from matplotlib.figure import Figure

    law, draws = as_distribution(distribution), draws_of(sample)
    # SciPy often inverts too, so the same stream would only repeat the first panel.
    theirs = law._scipy_draws(len(draws), generator(int(generator(rng).random() * 2**53)))
    panels = {"Inverse transform": draws}
    if theirs is not None:
        panels["SciPy's own sampler"] = theirs
    figure = Figure(figsize=(1 + 4.5 * len(panels), 4), layout="constrained")
    figure.suptitle(repr(law), parse_math=False, wrap=True)
    axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for ax, (title, values) in zip(axes, panels.items(), strict=True):
        plot_sample(values, law, ax, bins=bins, limits=limits)
        ax.set_title(f"{title}\n{check_sample(values, law)}", fontsize="medium")
    top = max(ax.get_ylim()[1] for ax in axes)
    for ax in axes:
        ax.set_ylim(0, top)
    return figure


def demo_figures(size: int = 100_000, rng: Rng = 0) -> dict[str, "Figure"]:
    """Return the `comparison_figure` of a standard logistic and of a standard Cauchy sample.

    Examples
    --------
    >>> list(demo_figures(size=500))
    ['logistic', 'cauchy']
    """
    stream = rng if hasattr(rng, "runif") else generator(rng)
    return {
        name: comparison_figure(inverse_transform(law, size, stream), law, stream)
        for name, law in {"logistic": Logistic(), "cauchy": Cauchy()}.items()
    }
