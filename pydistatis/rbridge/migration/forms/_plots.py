"""DistatisR's plots. Ours draw a fit or a bootstrap, so each must lead back to one."""

from collections.abc import Callable

import numpy as np

from pydistatis.rbridge.migration._call import Call, Form, NoFormError
from pydistatis.rbridge.migration._code import call

_CARRIED_OVER = {
    *("FS", "PartialFS", "FBoot", "RvFS", "axis1", "axis2", "ZeTitle", "ZeTitleBase"),
    *("item.colors", "color.by.observations", "ellipses", "percentage"),
}


def _fit_behind(r: Call, argument: str, part: str, entry: str) -> str:
    """Return the fit that has these scores, or these as its first axes."""
    if (source := r.source(argument)) and source.step.form.kind == "fit":
        return source.step.each
    scores = np.asarray(r.value(argument))
    for step in reversed(r.scope.steps.values()):
        if step.form.kind == "fit" and step.form.has_axes and len(step.site.calls) == 1:
            whole = np.asarray(r.scope.tape.look_up(step.site.numbers("result"))[part][entry])
            if len(r.site.calls) == 1 and np.array_equal(whole[:, : scores.shape[1]], scores):
                return step.variable
    raise NoFormError(f"Its {argument} was prepared by R code, and our plots draw a fit.")


def _axes(r: Call) -> str | None:
    axes = f"({r.option('axis1') or 1}, {r.option('axis2') or 2})"
    return None if axes == "(1, 2)" else axes


def _item_options(r: Call) -> dict[str, str | None]:
    """Colours carry over if they are names, one for each item."""
    colors = np.ravel(r.value("item.colors", []))
    is_usable = len(colors) == len(r.value("FS")) and isinstance(colors[0], str)
    code = r.vector("item.colors", "colors") if is_usable else None
    return {"axes": _axes(r), "colors": code}


def _compromise(r: Call) -> str:
    return call("compromise_map", _fit_behind(r, "FS", "res4Splus", "F"), **_item_options(r))


def _partial(r: Call) -> str:
    color_by = '"item"' if r.value("color.by.observations", True) else '"table"'
    if (source := r.source("PartialFS")) and source.step.form.kind == "groups":
        groups = Call(source.step.site, r.scope).vector("DESIGN", "groups")
        fit = _fit_behind(r, "FS", "res4Splus", "F")
    else:
        groups, fit = None, _fit_behind(r, "PartialFS", "res4Splus", "PartialF")
    options = _item_options(r) if color_by == '"item"' else {"axes": _axes(r)}
    return call("partial_scores", fit, groups=groups, color_by=color_by, **options)


def _bootstrap(r: Call) -> str:
    if not ((source := r.source("FBoot")) and source.step.form.kind == "boot"):
        raise NoFormError("Its FBoot was prepared by R code, and our plot draws a bootstrap.")
    shape = None if r.value("ellipses", True) else '"hull"'
    level = r.option("percentage")
    return call("bootstrap_map", source.step.each, level=level, shape=shape, **_item_options(r))


def _tables(r: Call) -> str:
    return call("table_map", _fit_behind(r, "RvFS", "res4Cmat", "G"), axes=_axes(r))


_PLOTS = {
    "GraphDistatisCompromise": [_compromise],
    "GraphDistatisPartial": [_partial],
    "GraphDistatisBoot": [_bootstrap],
    "GraphDistatisRv": [_tables],
    "GraphDistatisAll": [_compromise, _partial, _bootstrap, _tables],
}


def _plot(r: Call) -> Form:
    title, lines = r.option("ZeTitle") or r.option("ZeTitleBase"), []
    for plot in _PLOTS[r.name]:
        lines.append(f"{'ax = ' * bool(title)}pds.plots.{plot(r)}")
        lines += [f"ax.set_title({title}, parse_math=False)"] * bool(title)
    carried = _CARRIED_OVER - ({"item.colors"} if "colors=" not in " ".join(lines) else set())
    left = [name for name in r.site.expressions if name not in carried and r.has(name)]
    note = f"Drawn in our style, without R's {', '.join(left)}." if left else None
    return Form("\n".join(lines), kind="plot", note=note)


FORMS: dict[str, Callable[[Call], Form]] = dict.fromkeys(_PLOTS, _plot)
