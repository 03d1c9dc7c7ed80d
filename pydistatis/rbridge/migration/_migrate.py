"""`migrate` and its result."""

import os
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pydistatis._errors import InputError
from pydistatis._output import check_folder, staged_folder
from pydistatis.rbridge.migration._code import one_line
from pydistatis.rbridge.migration._recording import Tape
from pydistatis.rbridge.migration._replay import Replay
from pydistatis.rbridge.migration._script import file_names, script_text, tests_text
from pydistatis.rbridge.migration._verdicts import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Migration:
    """What `migrate` found and wrote. Print it to read it.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each call, or for each place in a loop: its ``line``; R's name for the ``call``;
        how many ``times`` it ran; its Python ``variable``; the ``verdict``, and whether that is
        ``ok``; the ``relative`` difference; its ``cause``; and any ``note``.
    not_migrated : pandas.DataFrame
        The ``line`` and ``code`` of each statement that stays in R.
    error : str or None
        Why the script stopped half way, with the line.
    warnings : tuple of str
        Those that R gave.
    script, tests, recording : pathlib.Path
        The files that were written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis import rbridge
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.R").write_text("x <- runif(3)\\nhist(x)")
    ...     rbridge.migrate(pathlib.Path(folder, "a.R"), folder).not_migrated
       line     code
    0     2  hist(x)
    """

    table: pd.DataFrame
    not_migrated: pd.DataFrame
    error: str | None
    warnings: tuple[str, ...]
    script: Path
    tests: Path
    recording: Path

    @property
    def ok(self) -> bool:
        """Whether the script ran to its end, and every call was migrated and agrees."""
        return self.error is None and bool(self.table["ok"].all())

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = []
        for row in self.table.itertuples():
            name = row.call + f" ({row.times:,} times)" * (row.times > 1)
            verdict = row.verdict if row.ok else row.verdict.upper()
            gap = f" to {max(row.relative, 1e-16):.0e}" if row.verdict == "agrees" else ""
            lines.append(f"line {row.line:<5}{name:<33} {verdict}{gap}")
            for remark in filter(None, (row.cause, row.note)):
                lines += [f"{'':<10}{line}" for line in textwrap.wrap(one_line(remark, 600), 69)]
        counts = self.table["verdict"].value_counts(sort=False)
        summary = "; ".join(f"{verdict} {count}" for verdict, count in counts.items())
        lines += [""] * bool(lines) + [
            *(one_line(warning, 160) for warning in self.warnings[:5]),
            f"Calls: {summary}." if summary else "The script made no call that has a Python form.",
            f"Statements that stay in R: {len(self.not_migrated)}, listed in the Python script.",
            f"Wrote {self.script}, {self.tests.name} and {self.recording.name}.",
        ]
        if self.error:
            lines.append(f"The script stopped, and only what ran was migrated. {self.error}")
        return "\n".join(lines)


def migrate(
    script: str | os.PathLike[str],
    out: str | os.PathLike[str] = "migrated",
    *,
    overwrite: bool = False,
    encoding: str = "native.enc",
    timeout: float | None = None,
) -> Migration:
    """Run an R script, replay its calls in Python, and write a Python script with its tests.

    Parameters
    ----------
    script : str or path
        An .R, .Rmd or .qmd file, which runs unchanged and can do whatever R can. Or the recording
        of an earlier migration, which needs no R.
    out : str or path
        The folder for the three files.
    overwrite : bool
    encoding, timeout
        As in `Session.source`.

    Returns
    -------
    Migration
        Also if the script stops half way: see its ``error``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pydistatis import rbridge
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.R").write_text("map <- cmdscale(eurodist)")
    ...     migration = rbridge.migrate(pathlib.Path(folder, "a.R"), folder)
    >>> migration.ok, migration.table["call"].tolist()
    (True, ['cmdscale'])
    """
    path, out = Path(script).expanduser(), Path(out).expanduser()
    if not path.is_file():
        raise InputError(f"There is no R script at {os.fspath(script)!r}.")
    if path.suffix.lower() == ".rds":
        tape = Tape.read(path)
    else:
        check_folder(out, file_names(path.name).script, overwrite, [path])
        tape = Tape.record(path, encoding, timeout)
    names, replay = file_names(tape.stored["script"]), Replay(tape)
    with staged_folder(out, overwrite, [path]) as staging:
        (staging / names.script).write_text(script_text(replay, names), "utf-8")
        (staging / names.tests).write_text(tests_text(replay, names), "utf-8")
        tape.write(staging / names.recording, replay.scope.data, replay.results)
    return Migration(
        pd.DataFrame(replay.verdicts, columns=list(Verdict._fields)),
        pd.DataFrame([(x.line, x.text) for x in replay.left], columns=["line", "code"]),
        tape.stored["error"],
        tuple(tape.stored["warnings"].values()),
        *(out / name for name in names),
    )
