"""What was read, what is missing, and how it was fitted."""

import pydistatis
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import Section, counted, name, names

_NORMALIZATIONS = {
    "mfa": "divided by its first eigenvalue",
    "sumpca": "divided by its trace",
    "frobenius": "scaled to a sum of squares of 1",
    "nuclear": "divided by the sum of the roots of its eigenvalues",
    "none": "left at its own scale",
}


def fit_method(analysis: Analysis) -> list[str]:
    """Return the first sentences of the Methods."""
    fit, tables, noun = analysis.fit, analysis.tables, analysis.noun
    source = "Abdi, O'Toole, Valentin & Edelman, 2005"
    source += "; Abdi, Valentin, Chollet & Chrea, 2007" * (tables.kind == "sorting")
    each = "Each table" if noun == "table" else f"Each {noun}'s matrix of cross-products"
    measure = "RV coefficients" if fit.similarity == "rv" else "inner products"
    sentences = [
        f"The data, {tables.describe()}, were analysed with DISTATIS ({source}), in pydistatis "
        f"{pydistatis.__version__}. {each} was {_NORMALIZATIONS[fit.normalization]}, and "
        f"weighted by the first eigenvector of the {measure} between {noun}s"
        f"{', with equal weight for each group' * (fit.groups is not None)}. The map is the "
        "eigendecomposition of their weighted sum, the compromise."
    ]
    if tables.missing is not None:
        sentences.append(
            f"The missing pairs of items ({tables.missing.share:.1%}) were estimated from the "
            f"other {noun}s."
        )
    if analysis.units == "people":
        sentences.append(
            f"The {noun}s came from {analysis.n_people:,} people, who were the units of "
            "all resampling."
        )
    return sentences


def what_was_read(analysis: Analysis) -> Section:
    fit, tables, noun, missing = (
        analysis.fit,
        analysis.tables,
        analysis.noun,
        analysis.tables.missing,
    )
    section = Section("What was read")
    section.facts = {"kind": tables.kind, "n_items": tables.n_items, "n_tables": tables.n_tables}
    section.facts |= {"normalization": fit.normalization, "similarity": fit.similarity}
    section.facts |= {"notes": tables.notes, "missing": 0 if missing is None else missing.share}

    section.say(*tables.notes)
    section.say(f"{counted(tables.n_items, 'item')}: {names(tables.items)}.")
    section.say(f"{counted(tables.n_tables, noun)}: {names(tables.names)}.")
    if fit.groups is not None:
        section.say(f"The groups {names(fit.groups.unique())} had equal weight in the map.")
    if missing is None:
        section.say("Nothing is missing.")
        return section
    section.say(
        f"{missing.share:.1%} of the pairs of items are missing, from "
        f"{(missing.by_table > 0).sum():,} of the {noun}s. Most is missing from {noun} "
        f"{name(missing.by_table.idxmax())} ({missing.by_table.max():.1%}) and for item "
        f"{name(missing.by_item.idxmax())} ({missing.by_item.max():.1%}).",
        f"The gaps were estimated from the other {noun}s;",
        "agreement was measured on observed cells only.",
        style="caveat",
    )
    if unseen := [f"{first} with {second}" for first, second in missing.unseen_pairs]:
        section.say(f"Pairs never seen together, whose distances are estimates: {names(unseen)}.")
    for anchors in missing.doubtful_links:
        text = f"The items joined through {names(anchors)} may be mirrored about them"
        section.say(f"{text}: the data leave that link in doubt.", style="caveat")
    section.tables["missing_by_table"] = missing.by_table.to_frame
    section.tables["missing_by_item"] = missing.by_item.to_frame
    section.tables["pair_counts"] = lambda: missing.pair_counts
    return section
