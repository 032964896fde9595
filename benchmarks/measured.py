"""The public PHM 2009 and OEDI measurements under GEARTWIN_DATA: their gearboxes, and manifests with their labels."""

import csv
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from geartwin.recordings import read_recordings
from geartwin.simulation.spec.gearbox import Gearbox

PHM_TEETH = {"spur": (32, 96, 48, 80), "helical": (16, 48, 24, 40)}
PHM_GEAR_COLUMNS = ("gear_input", "gear_idler_wheel", "gear_idler_pinion", "gear_output")
PHM_KINDS = {"chipped": "chipped_tooth", "broken": "broken_tooth", "eccentric": "eccentricity"}


def data_folder():
    folder = Path(os.environ.get("GEARTWIN_DATA", "no-such-folder"))
    if not folder.is_dir():
        sys.exit("Set GEARTWIN_DATA to the folder that holds phm2009 and oedi.")
    return folder.resolve()


def phm_gearbox(gear_set):
    """The "spur" or "helical" set: tooth counts and bearings, which are all that is published. Gears are g32, g96, …"""
    teeth = PHM_TEETH[gear_set]
    return Gearbox.model_validate(
        {
            "name": f"phm2009-{gear_set}",
            "stages": two_stages(teeth),
            "bearings": {"types": [{"rollers": 8, "roller_diameter": "0.3125 in", "pitch_diameter": "1.319 in"}]},
            "sensors": [
                {"name": "input_side", "near": f"g{teeth[0]}"},
                {"name": "output_side", "near": f"g{teeth[3]}"},
            ],
        }
    )


def phm_manifest(gear_set, pattern="*", tacho=True):
    """The files of a gear set whose names match, such as "spur 1_30hz*". The files named Low carry the heavier load."""
    folder = data_folder() / "phm2009"
    with (folder / "faults.csv").open(newline="") as table:
        labels = {row["case"]: _phm_label(row, PHM_TEETH[gear_set]) for row in csv.DictReader(table)}
    recordings = []
    for file in sorted(folder.glob(f"{gear_set} */{pattern}")):
        case, speed, load, _ = file.stem.split("_")
        known = {"speed": speed.replace("hz", " Hz"), "torque": "heavy" if load == "Low" else "light"}
        recordings.append({"file": str(file), "case": case, "label": labels[case], **known})
    return {
        "sample_rate": f"{200_000 / 3} Hz",
        "sensitivity": "10 mV/g",
        "channels": {"input_side": 1, "output_side": 2},
        **({"tacho": {"column": 3, "pulses_per_rev": 10}} if tacho else {}),
        "recordings": recordings,
    }


def oedi_gearbox():
    """Tooth counts inferred from the spectra; the second stage's are less certain."""
    return Gearbox.model_validate({"name": "oedi", "stages": two_stages((32, 80, 48, 64))})


def oedi_manifest():
    """Broken at loads of 0, 40 and 80 %, then healthy at the same. The sample rate and the unit are inferred."""
    recordings = [
        {
            "file": str(file),
            "label": "healthy" if file.name[0] == "h" else {"kind": "broken_tooth"},
            "torque": f"load_{int(file.stem[5:])}",
        }
        for file in sorted((data_folder() / "oedi").glob("*/*.csv"))
    ]
    return {"sample_rate": "12800 Hz", "unit": "m/s^2", "speed": "30 Hz", "recordings": recordings}


def recordings_of(manifest):
    """A manifest's recordings, read on demand; `.truths()` has their labels."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "manifest.yaml"
        path.write_text(json.dumps(manifest))
        return read_recordings(path)


def two_stages(teeth):
    gears = [{"name": f"g{count}", "teeth": count} for count in teeth]
    return [
        {"name": "first", "driver": gears[0], "driven": gears[1]},
        {"name": "second", "driver": gears[2], "driven": gears[3]},
    ]


def _phm_label(row, teeth):
    """The gear faults only: "spur 4" and "helical 5" have a bearing fault as well."""
    states = zip((row[column] for column in PHM_GEAR_COLUMNS), teeth, strict=True)
    return [{"kind": PHM_KINDS[state], "gear": f"g{count}"} for state, count in states if state != "good"] or "healthy"
