"""Diagnosis methods scored on files: manifests, recordings and simulated data sets."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from geartwin.descriptions import read_gearbox
from geartwin.diagnosis.evaluation import trials
from geartwin.diagnosis.evaluation.comparison import Comparison
from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.registry import DEFAULT_METHOD, METHODS
from geartwin.recordings import check_gears, read_recordings, truths_of
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.store.container import stored_kind

Labelled = Any
"""The path of a manifest or a data set, what `read_recordings` gives, or `Examples`."""


def evaluate(
    gearbox: Gearbox | str | PathLike[str],
    recordings: Labelled | None = None,
    methods: str | Sequence[str] = (),
    *,
    test: Labelled | None = None,
    synthetic: Sequence[Labelled] = (),
    **design: Any,
) -> Comparison:
    """Compare methods, or "all", on labelled recordings. A data set serves as both `gearbox` and `recordings`.

    `design` is that of `geartwin.diagnosis.evaluate`: split, folds, seeds, healthy_only and so on.
    """
    if recordings is None:
        if isinstance(gearbox, Gearbox) or (Path(gearbox).is_file() and stored_kind(Path(gearbox)) != "data set"):
            raise InputError("The recordings are missing. Give a gearbox and a labelled manifest, or a data set.")
        recordings = gearbox
    described = gearbox if isinstance(gearbox, Gearbox) else read_gearbox(Path(gearbox))
    named = [methods] if isinstance(methods, str) else methods
    names = [name for text in named for name in (METHODS if text == "all" else text.split(","))]
    parts = synthetic if isinstance(synthetic, list | tuple) else [synthetic]
    return trials.evaluate(
        described,
        labelled(recordings, described),
        names or [DEFAULT_METHOD],
        test=None if test is None else labelled(test, described),
        synthetic=sum((labelled(part, described) for part in parts), Examples()),
        **design,
    )


def labelled(source: Labelled, gearbox: Gearbox) -> Examples:
    """A source's recordings with their labels, which all of them must have."""
    if isinstance(source, Examples):
        return source
    recordings = read_recordings(source) if isinstance(source, str | PathLike) else source
    check_gears(recordings, gearbox)
    truths: Any = truths_of(recordings)
    return Examples(recordings, truths)
