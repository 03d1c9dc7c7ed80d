"""Whether the panel is one or several, and whether the user's groups or covariates matter."""

import pandas as pd

import pydistatis as pds
from pydistatis.inference import format_pvalue
from pydistatis.report._analysis import Analysis
from pydistatis.report._section import LEVEL, MOST_NAMED, Section, counted, joined, name, names

_MOST_MAPPED = 8
_EFFECT = ("pvalue", "floor", "differ", "within", "n_people", "f", "r2", "f_pvalue", "caveat")


def segments(analysis: Analysis) -> Section:
    noun, result = analysis.noun, analysis.segments
    title = "Are the tables of one kind?" if noun == "table" else "Is the panel one or several?"
    section = Section(title, facts={"segments": None})
    if result is None:
        return section
    if result.was_tested and result.caveat is not None:
        analysis.skipped["segments"] = result.caveat
        return section
    section.record("segments", result, "n_segments", "was_tested", "pvalue", "floor", "labels")
    count, pvalue = result.n_segments, format_pvalue(result.pvalue, result.floor)
    section.methods.append(
        "Segments were sought with CLUSTATIS (Llobell, Vigneau & Qannari, 2019); their number was "
        + (
            "chosen by a resampling test that may find one only."
            if result.was_tested
            else f"set to {count}."
        )
    )

    sizes = f"{counted(count, 'segment')}, of {joined(f'{size:,}' for size in result.sizes)}"
    if not result.was_tested:
        verdict = "finds segments too" if result.pvalue <= LEVEL else "finds no clear segments"
        section.answer(
            f"As asked, the {noun}s are divided into {sizes}.",
            f"The test {verdict} ({pvalue})." * (result.caveat is None),
        )
    elif count > 1:
        section.answer(
            f"The {noun}s fall into {sizes} ({pvalue}),",
            "so the consensus map blends different views.",
        )
    else:
        section.answer(f"The {noun}s show no clear segments ({pvalue}).")
        section.say(
            "A small minority, or views that shade into each other, can escape this test.",
            f"Divided all the same, they would make {result.n_if_split} segments.",
        )
    if result.threshold and len(aside := result.leaves.index[result.leaves == 0]):
        text = f"Set aside, with every RV below {result.threshold:.2f}: {names(aside)}."
        section.say(text, style="caveat")
    if count == 1:
        section.tables["segments"] = result.labels.to_frame
    else:
        _describe_segments(analysis, section, result)
    return section


def _describe_segments(analysis: Analysis, section: Section, result: pds.SegmentResult) -> None:
    labels, fits = result.labels, result.fits
    section.tables["segments"] = lambda: pd.concat(
        [labels, result.stability, result.rv.add_prefix("rv_with_")], axis=1
    )
    section.tables["segment_sizes"] = lambda: pd.concat([result.sizes, result.homogeneity], axis=1)
    if fits:
        scores = {number: fit.scores for number, fit in fits.items()}
        section.tables["segment_scores"] = lambda: pd.concat(scores, names=["segment"])
    columns = {
        "Segment": result.sizes.index,
        "Members": [names(labels.index[labels == k], 2 * MOST_NAMED) for k in result.sizes.index],
        "Agreement": [f"{x:.0%}" if x > 0 else "" for x in result.homogeneity],
    }
    caption = f"The segments. Taken as one, their agreement is {result.fit.quality:.0%}"
    section.tabulate(caption, columns, ["Agreement"])
    note = "These segments were asked for, and not found by the test." * (result.pvalue > LEVEL)
    caption = "Those who join further left are more alike."
    section.show("segment_tree", caption, result, note=note)
    if result.n_segments <= _MOST_MAPPED:
        options = analysis.map_options | {"note": note}
        section.show("segment_maps", "Each segment's own map.", result, **options)


def groups(analysis: Analysis) -> Section:
    section, known = Section("Do the groups differ?", facts={"groups": None}), analysis.groups
    if known is None:
        return section
    regions, axes = analysis.group_regions, analysis.options.axes
    totals, scores = regions or pds.by_group(analysis.fit, known)
    section.tables = {"group_scores": lambda: scores, "group_weights": totals.to_frame}
    if (test := analysis.group_test) is not None:
        labels = test.sizes.index
        who = names(labels) if len(labels) <= 4 else f"the {len(labels)} groups"
        _answer(analysis, section, test, f"the maps of {who} differ")
        section.record("groups", test, *_EFFECT)
        _describe_groups(analysis, section, test)
    if regions is not None and regions.bootstraps:
        section.tables["group_intervals"] = regions.intervals
        if analysis.fit.n_components > 1 and len(totals) <= _MOST_MAPPED:
            section.tables["group_ellipses"] = lambda: regions.ellipses(axes=axes)
            caption = "Where each group puts each item. Overlap is not a test of difference."
            section.show("group_map", caption, regions, **analysis.map_options)
    return section


def _describe_groups(analysis: Analysis, section: Section, test: pds.GroupTestResult) -> None:
    table = pd.concat([test.sizes, test.agreement], axis=1)
    section.tables |= {"group_items": lambda: test.items, "group_agreement": lambda: table}
    shown, heading = table.head(2 * MOST_NAMED), f"{analysis.noun.title()}s"
    columns = {
        "Group": shown.index,
        heading: shown["tables"],
        "Agreement": [f"{x:.0%}" if size > 1 and x > 0 else "" for size, x in shown.to_numpy()],
    }
    caption = "The groups. By chance alone, agreement is higher in a smaller group"
    section.tabulate(caption, columns, [heading, "Agreement"])
    if len(table) > MOST_NAMED:
        return
    section.tables["group_rv"] = lambda: test.rv
    section.tables["group_pairs"] = lambda: test.pairs.set_index(["first", "second"])
    if test.differ and len(table) > 2:
        pairs = test.pairs.query("differ")
        found = [
            f"{name(a)} and {name(b)}" for a, b in zip(pairs["first"], pairs["second"], strict=True)
        ]
        listed = "; ".join(found) or "none on its own"
        section.say(f"Pairs of groups that differ, after Holm's correction: {listed}.")


def covariates(analysis: Analysis) -> Section:
    labels = joined(str(own.name) for own in analysis.covariates)
    section, tests = Section(f"Does the map change with {labels}?"), {}
    for values, test in zip(analysis.covariates, analysis.covariate_tests, strict=True):
        if test is not None:
            tests[values.name] = test
            _answer(analysis, section, test, f"the map changes with {name(values.name)}")
            caption, file = (
                f"The {analysis.noun}s, by {values.name}.",
                f"covariate_map_{len(tests)}",
            )
            section.show("table_map", caption, analysis.fit, covariate=values, file=file)
    section.facts["covariates"] = {
        label: {key: getattr(test, key) for key in _EFFECT} for label, test in tests.items()
    }
    if len(tests) > 1:
        section.say("These p-values do not allow for the number of covariates.", style="caveat")
    if tests:
        moved = {label: test.items for label, test in tests.items()}
        section.tables["covariate_items"] = lambda: pd.concat(moved, names=["covariate"])
    return section


def _answer(analysis: Analysis, section: Section, test: pds.EffectResult, claim: str) -> None:
    """Say whether the map changes, and where; and give PERMANOVA beside it."""
    claim, pvalue = claim + ", within people" * test.within, format_pvalue(test.pvalue, test.floor)
    if test.floor > LEVEL:
        text = analysis.caveat(test)
    elif not test.differ:
        text = f"There is no evidence that {claim} ({pvalue})."
    else:
        where = (
            f"above all for {names(test.moved, 5)}"
            if len(test.moved)
            else "though no one item stands out"
        )
        text = f"{claim[0].upper()}{claim[1:]} ({pvalue}), {where}."
    section.answer(text)
    if test.floor > LEVEL:
        return
    section.say(analysis.caveat(test), style="caveat")
    if test.f > 0:
        section.say(
            f"PERMANOVA, which also answers to unequal noise, gives F = {test.f:.3g} "
            f"({format_pvalue(test.f_pvalue, test.f_floor)}), and accounts for "
            f"{test.r2:.1%} of the variation."
        )
    section.methods.append(
        f"Whether {claim} was tested by resampling ({test.n_resamples:,} resamples), in a way that "
        "allows for unequal noise, and by PERMANOVA (Anderson, 2001) on the RV coefficients."
    )
