"""What was read, what is missing, and how it was fitted."""

from pydistatis._errors import listing
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import MOST_NAMED, Section


def what_was_read(analysis: Analysis) -> Section:
    fit, tables, missing = analysis.fit, analysis.fit.tables, analysis.fit.tables.missing
    section = Section("What was read")
    section.facts = {"kind": tables.kind, "n_items": tables.n_items, "n_tables": tables.n_tables}
    section.facts |= {"normalization": fit.normalization, "similarity": fit.similarity}
    section.facts |= {"notes": tables.notes, "missing": 0 if missing is None else missing.share}
    section.settings = {
        "Kind": ", ".join([tables.kind, *(f"{name}={x}" for name, x in tables.options.items())]),
        "Normalisation": fit.normalization,
        "Similarity": fit.similarity,
        "Axes kept": str(fit.n_components),
    }
    if analysis.groups is not None:
        use = "for display only" if fit.groups is None else "the fit gives its groups equal weight"
        section.settings["Groups"] = f"{listing(analysis.groups.unique(), MOST_NAMED)}; {use}"
    if analysis.clusters is not None:
        section.settings["Clusters"] = f"{analysis.clusters.nunique():,}, each resampled as one"

    if tables.notes:
        section.say(" ".join(tables.notes))
    section.say(f"{tables.n_items:,} items: ", tables.items, ".")
    count = f"{tables.n_tables:,} table{'s' * (tables.n_tables > 1)}, each one assessor's"
    section.say(count, " or one source's view of the items: ", tables.names, ".")
    if missing is None:
        section.say("Nothing is missing.")
        return section
    section.say(
        f"{missing.share:.1%} of the pairs of items are missing, "
        f"from {(missing.by_table > 0).sum():,} of the tables. Most is missing from table ",
        [missing.by_table.idxmax()],
        f" ({missing.by_table.max():.1%}) and for item ",
        [missing.by_item.idxmax()],
        f" ({missing.by_item.max():.1%}). The gaps were estimated from the other tables; "
        "agreement was measured on observed cells only.",
        style="caveat",
    )
    if unseen := [f"{first} with {second}" for first, second in missing.unseen_pairs]:
        section.say("Pairs never seen together, whose distances are estimates: ", unseen, ".")
    for anchors in missing.doubtful_links:
        text = " may be mirrored about them: the data leave that link in doubt."
        section.say("The items joined through ", anchors, text, style="caveat")
    section.tables["missing_by_table"] = missing.by_table.to_frame
    section.tables["missing_by_item"] = missing.by_item.to_frame
    section.tables["pair_counts"] = lambda: missing.pair_counts
    return section
