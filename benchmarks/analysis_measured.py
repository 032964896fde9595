"""`analyze` on the measured PHM 2009 and OEDI files: speed without a tacho, sidebands by shaft, and verdicts."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from measured import oedi_gearbox, oedi_manifest, phm_gearbox, phm_manifest, recordings_of

from geartwin.diagnosis.analysis.gear_indicators import mesh_amplitudes
from geartwin.diagnosis.analysis.recording import analyze
from geartwin.diagnosis.analysis.verdict import compare
from geartwin.terminal import print_table

IDLERS = {"spur": "g96/g48", "helical": "g48/g24"}


def without_tacho(with_tacho, blind):
    """The error in speed in %, that of the strongest mesh line in dB, and whether the result is flagged."""
    true, found = (
        np.hstack([mesh_amplitudes(each.averages, each.gearbox, gear)[:, :6] for gear in each.averages]).ravel()
        for each in (with_tacho, blind)
    )
    decibels = 20 * np.log10(found[true.argmax()] / true.max())
    return abs(100 * (blind.speed / with_tacho.speed - 1)), abs(decibels), blind.doubt is not None


def case_row(case, analyses, healthy, idler):
    leads = sorted(max(each.lead_db for each in one.sidebands if each.shaft == idler) for one in analyses)
    verdicts = [compare(one, [other for other in healthy if other is not one]) for one in analyses]
    return [case, " ".join(f"{lead:.1f}" for lead in leads), *verdict_cells(verdicts)]


def verdict_cells(verdicts):
    compared = [verdict for verdict in verdicts if verdict.compared_with]
    suspects = Counter(verdict.suspect for verdict in compared if verdict.suspect)
    changed = sum(verdict.state == "changed" for verdict in compared)
    risen = Counter(part for each in compared for part in {finding.part for finding in each.findings} if part)
    texts = (", ".join(f"{part}: {count}" for part, count in parts.most_common()) for parts in (suspects, risen))
    return f"{changed} of {len(compared)}", *texts


def main():
    errors, rows = [], []
    for gear_set, idler in IDLERS.items():
        gearbox, cases = phm_gearbox(gear_set), defaultdict(list)
        for recording in recordings_of(phm_manifest(gear_set)):
            analysis = analyze(recording, gearbox)
            errors.append(without_tacho(analysis, analyze(recording.replace(tacho=None), gearbox)))
            cases[Path(recording.name).parent.name].append(analysis)
        rows += [case_row(case, analyses, cases[f"{gear_set} 1"], idler) for case, analyses in cases.items()]
    speed, mesh, flagged = np.array(errors).T
    print_table(
        ["files", "speed within 0.1 %", "worst, %", "mesh line within 1 dB", "worst, dB", "flagged"],
        [[len(speed), (speed <= 0.1).sum(), speed.max(), (mesh <= 1).sum(), mesh.max(), int(flagged.sum())]],
        "PHM 2009 with the tacho withheld",
    )
    oedi = [analyze(recording, oedi_gearbox()) for recording in recordings_of(oedi_manifest())]
    print_table(["file", "Hz"], [(Path(each.name).name, f"{each.speed_rpm / 60:.3f}") for each in oedi], "OEDI")
    rows.append(["OEDI broken", None, *verdict_cells([compare(each, oedi[3:]) for each in oedi[:3]])])
    print_table(["case", "idler's sidebands over other shafts', dB", "changed", "suspects", "all that rose"], rows)


if __name__ == "__main__":
    main()
