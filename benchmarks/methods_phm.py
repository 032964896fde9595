"""Every diagnosis method on the measured PHM 2009 gearbox, with one speed left out."""

from comparing import arguments, compare, examples_of
from measured import phm_gearbox, phm_manifest, recordings_of

from geartwin.diagnosis import METHODS, model_type
from geartwin.diagnosis.methods.windowed import Windowed
from geartwin.terminal import print_table

SETTINGS = {name: {"windows": 1500} for name in METHODS if issubclass(model_type(name), Windowed)}
DESIGNS = {
    "labelled": (("case", "detection", "gear"), {}),
    "healthy": (("found", "false_alarms", "shaft", "wrong_gear"), {"healthy_only": True}),
    "shuffled": (("case",), {"shuffle_labels": True}),
}


def main():
    given = arguments(__doc__, list(DESIGNS))
    sets = {name: examples_of(recordings_of(phm_manifest(name))) for name in ("spur", "helical")}
    for part in given.only:
        measures, design = DESIGNS[part]
        methods = [name for name in given.methods if part != "healthy" or not model_type(name).needs_faults]
        both = [
            compare(
                f"{name}, {part}",
                phm_gearbox(name),
                examples,
                methods,
                given.seeds,
                measures,
                split="speed",
                settings=SETTINGS,
                **design,
            )
            for name, examples in sets.items()
        ]
        rows = [
            [method, *(total([comparison[method] for comparison in both], measure) for measure in measures)]
            for method in methods
            if all(comparison and method in comparison.results for comparison in both)
        ]
        print_table(["method", *measures], rows, title=f"Both gear sets, {part}")


def total(results, measure):
    counts = [run.scores[measure] for result in results for run in result.runs]
    return f"{sum(count.hits for count in counts)} of {sum(count.of for count in counts)}"


if __name__ == "__main__":
    main()
