"""How many axes are real, and whether the panel was large enough."""

from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import Section


def real_axes(analysis: Analysis) -> Section:
    fit, test = analysis.fit, analysis.dimensions
    section = Section("How many axes are real?", facts={"dimensions": None})
    if test is not None:
        section.record("dimensions", test, "n_axes", "is_lower_bound", "pvalues")
        section.tables["dimension_pvalues"] = test.pvalues.to_frame
    if test is not None and not test.pvalues.empty:
        count, shown = test.n_axes, analysis.options.axes
        found = f"{count} {'axes stand' if count > 1 else 'axis stands'} out from the noise"
        if count == 0:
            claim = "leads the others" if analysis.shows_agreement else "stands out from the noise"
            text = f"No axis {claim} ({format_pvalue(test.pvalues.iloc[0])})."
        elif test.is_lower_bound:
            text = f"At least {found}; later ones were not tested."
        elif shown[0] <= count < shown[1] <= fit.n_components:
            text = f"Only {found}, so read the map from left to right only."
        else:
            text = f"{found}."
        more = count > 2 and fit.n_components > 1
        section.answer(text, "The map shows two of them." * (more and max(shown) <= count))
        if count > fit.n_components:
            section.say(
                f"The results keep {fit.n_components}. A real axis may be too small to matter."
            )
        section.methods.append(
            "Axes were tested in turn at the 5% level, comparing what the earlier ones leave "
            f"with up to {test.n_resamples:,} bootstrap resamples of the residuals."
        )
    caption = "How much of the differences each axis shows. The coloured axes are in the results."
    section.show("scree", caption, fit)
    return section


def panel_size(analysis: Analysis) -> Section:
    size, units = analysis.panel_size, analysis.units
    title = "Were there enough tables?" if units == "tables" else "Was the panel large enough?"
    section = Section(title, facts={"panel_size": None})
    if size is None:
        return section
    section.record(
        "panel_size",
        size,
        "target",
        "n_people",
        "n_needed",
        "interval",
        "is_enough",
        expected_rv=size.expected_rv(),
    )
    if size.n_needed is None:
        section.answer(
            f"How many {units} a stable map needs cannot be told: this one has no firm axis."
        )
        return section

    fewest, most = size.interval
    if (fewest or 1) <= size.n_people and (most is None or size.n_people < most):
        verdict = "were probably enough" if size.is_enough else "were probably too few"
    else:
        verdict = "were enough" if size.is_enough else "were too few"
    span = f"{fewest:,} or more" if most is None else f"{fewest:,} to {most:,}"
    needed = f"about {size.n_needed:,}{f' ({span})' * (fewest != most)}"
    section.answer(
        f"The {size.n_people:,} {units} {verdict} for a stable consensus,",
        f"which takes {'only one or two' if most in (1, 2) else needed}.",
    )
    section.say(
        f"Stable means an RV coefficient of {size.target:g}, on all axes, with the consensus of "
        "the whole population that they came from.",
        f"This study reaches about {size.expected_rv():.3f}.",
        "The first axes usually settle sooner, and differences that were found still hold."
        * (not size.is_enough),
    )
    section.methods.append(
        f"The number of {units} needed for an RV of {size.target:g} with the population's "
        "consensus was estimated from their mean agreement, by the Spearman-Brown formula."
    )
    return section
