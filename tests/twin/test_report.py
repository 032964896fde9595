"""The report: its verdicts, its page in a real browser, results in a notebook, and names that look like code."""

import base64
import csv
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, replace
from html import escape, unescape
from types import SimpleNamespace
from xml.etree import ElementTree

import ageing
import numpy as np
import pytest
from ageing import HOUR

import geartwin as gt
from geartwin.campaigns import Run
from geartwin.diagnosis import Diagnosis, Model, analyze
from geartwin.identification import track
from geartwin.identification.calibration.teeth import shaft_lines, tooth_count_notes
from geartwin.prognosis import Prognoser, Rul
from geartwin.prognosis.rul import Damage, Distribution, Trend
from geartwin.readers.assemble import RecordingFile
from geartwin.report.pictures import tooth_levels
from geartwin.report.trust import twin_checks
from geartwin.simulation.spec.faults import MissingTooth

MARKUP, FORMULA, MATH = "<b>&=1+1", "=1+1", r"[red]$\nosuch^$ 歯車"
"""Markup in a page and in the terminal, a spreadsheet's formula, and a formula that matplotlib would refuse."""
SOUND = Diagnosis("healthy", 0.0)
CRACK = Diagnosis("faulty", 2.0, "wheel", "crack", 1e-3, (0.8e-3, 1.2e-3), probabilities={"crack on wheel": 0.9})
ODD = Diagnosis("faulty", 2.0)


@dataclass(frozen=True)
class Told(Model, Prognoser):
    """Answers as it is told to, by unit: the diagnoses hour by hour, and the RUL."""

    name = "told"
    diagnoses: dict
    answers: dict

    @classmethod
    def train(cls, training):
        raise NotImplementedError

    def diagnose(self, recording):
        return replace(self.diagnoses[recording.unit_id][round(recording.age / HOUR)], name=recording.name)

    def ruls(self, recordings):
        yield self.answers[recordings[0].unit_id]


def forecast(status="degrading", low=100, high=300, kind="crack", gear="wheel"):
    """Uniform from `low` to `high` hours, so a risk of 5 % is reached a twentieth of the way along."""
    remaining = Distribution(HOUR * np.array([low, high, 5000.0]), np.array([0.0, 1.0, 1.0]))
    return Rul(status, 3 * HOUR, remaining, damage=(Damage(kind, gear, (0.9e-3, 1e-3, 1.1e-3), 2e-3, 1.0),))


@pytest.fixture(scope="module")
def sound():
    return ageing.record(0)


def told_report(sound, units, **options):
    """`units` gives each name its diagnoses and its RUL. The recordings come latest first."""
    told = Told(*({name: unit[part] for name, unit in units.items()} for part in (0, 1)))
    twin = gt.Twin(ageing.scenario().gearbox, diagnosers={"told": told})
    twin.prognosers = {"told": told} if all(told.answers.values()) else {}
    recordings = [
        sound.replace(unit_id=name, age=hour * HOUR, name=f"hour {hour}")
        for name, (diagnoses, _) in units.items()
        for hour in reversed(range(len(diagnoses)))
    ]
    return twin.report(recordings, workers=1, **options)


AT_THE_LIMIT = replace(forecast(), remaining=Distribution(HOUR * np.array([0, 0, 50.0]), np.array([0, 0.2, 1])))
SLOW = replace(forecast(), remaining=Distribution(HOUR * np.array([0, 5000.0]), np.array([0, 0.01])))


@pytest.mark.parametrize(
    ("diagnoses", "rul", "action", "stop_within_h"),
    [
        ([SOUND] * 3, None, "run", None),
        ([SOUND] * 3, forecast("prior_only"), "run", 110),
        ([SOUND] * 3, replace(forecast("prior_only"), details={"hidden": ["crack on wheel"]}), "watch", 110),
        ([SOUND, SOUND, CRACK], None, "measure", None),
        ([SOUND, SOUND, ODD], forecast("no_degradation"), "measure", None),
        ([CRACK] * 3, None, "inspect", None),
        ([CRACK, CRACK, CRACK, SOUND], None, "inspect", None),
        ([CRACK] * 3, forecast(), "plan", 110),
        ([SOUND] * 3, forecast(), "plan", 110),
        ([CRACK] * 3, forecast(kind="wear"), "inspect", None),
        ([CRACK] * 3, forecast(gear="pinion"), "inspect", None),
        ([CRACK] * 3, forecast("prior_only"), "inspect", None),
        ([ODD] * 3, forecast(), "inspect", None),
        ([replace(CRACK, kind="wear")] * 3, forecast(kind="wear", gear="pinion"), "plan", 110),
        ([CRACK] * 3, AT_THE_LIMIT, "inspect", 0),
        ([SOUND] * 3, replace(AT_THE_LIMIT, status="prior_only"), "measure", 0),
        ([CRACK] * 3, SLOW, "watch", 5000),
        ([SOUND] * 3, Rul("unexplained_signal", 0.0), "inspect", None),
        ([SOUND] * 3, Rul("past_threshold", 0.0, Distribution.certain(0.0)), "stop", 0),
    ],
)
def test_the_action_follows_from_diagnosis_and_forecast(sound, diagnoses, rul, action, stop_within_h):
    found = told_report(sound, {"a": (diagnoses, rul)}).to_json()
    assert (found["action"], found["stop_within_h"]) == (action, pytest.approx(stop_within_h))


def test_a_forecast_of_other_damage_gives_no_date(sound):
    report = told_report(sound, {"a": ([CRACK] * 3, forecast("no_degradation", 4000, 4200, "wear"))})
    page = report.html()
    assert "Crack on wheel" in page
    assert "does not cover this fault" in page
    assert not re.search(r"4,\d\d\d h", page)


def test_a_model_without_physics_has_its_health_index_drawn(sound):
    ages, index = HOUR * np.arange(4.0), np.array([0.1, 0.2, 0.3, 0.4])
    rul = replace(forecast(), damage=(), trends=(Trend("health index", ages, index, threshold=1.0),))
    page = told_report(sound, {"a": ([SOUND], rul)}).html()
    assert "Degradation: stop within 110 h" in page
    assert {"health index", "threshold", "median: 200 h"} <= set(texts_in(re.search('src="(.*?)"', page)[1]))


def test_without_a_diagnosis_no_fault_is_ruled_out(sound):
    told = Told({}, {"unit-1": forecast("no_degradation", kind="wear")})
    found = gt.Twin(ageing.scenario().gearbox, prognosers={"told": told}).report([sound]).to_json()
    assert (found["headline"], found["state"]) == ("No degradation is seen", None)
    assert "Only wear on wheel" in found["reasons"][0]


def test_a_close_fit_does_not_hide_that_the_mesh_lines_are_missing(sound):
    gearbox = ageing.scenario().gearbox
    wrong = gearbox.with_values({"stages[0].driver.teeth": 31})
    notes = tooth_count_notes(wrong, [shaft_lines(track(sound, wrong), wrong)])
    found = SimpleNamespace(validation=SimpleNamespace(after_db=2.0), notes=(*notes, "Another note."))
    checks = twin_checks(SimpleNamespace(calibration=found, prognosers={}), None)
    fit, missing = (check for check in checks if check.topic == "Twin")
    assert (fit.sound, missing.sound) == (True, False)
    assert "as if pinion had 29 teeth" in missing.text


def test_health_that_is_less_likely_than_a_fault_is_a_reason_for_caution(sound):
    unsure = [replace(SOUND, probabilities={"healthy": share, "unknown": 1 - share}) for share in (0.15, 0.9)]
    pages = [told_report(sound, {"a": ([each], None)}).html() for each in unsure]
    assert ["would look the same" in page for page in pages] == [True, False]


def test_a_fleet_is_ranked_by_risk(sound):
    units = {
        "fine": ([SOUND] * 3, forecast("no_degradation", 3000, 4000)),
        "narrow": ([CRACK] * 3, forecast(low=100, high=120)),
        "wide": ([CRACK] * 3, forecast(low=20, high=1000)),
        "bearing": ([ODD] * 3, Rul("unexplained_signal", 0.0)),
        "broken": ([CRACK] * 3, Rul("past_threshold", 0.0, Distribution.certain(0.0))),
    }
    for risk, order in ((0.05, ["wide", "narrow"]), (0.5, ["narrow", "wide"])):
        report = told_report(sound, units, risk=risk, detailed=0, survive="110 h")
        assert [each["unit_id"] for each in report.to_json()["units"]] == ["broken", "bearing", *order, "fine"]
    assert "4 of 5 units need action" in report.html()


def test_the_tooth_map_of_an_untrained_twin_peaks_at_a_missing_tooth():
    twin = gt.Twin(ageing.scenario().gearbox)
    peaks = []
    for tooth in (5, 16):  # the seed, and so the starting angle, is the same
        (entry,) = twin.report([ageing.record(1, (MissingTooth(gear="pinion", tooth=tooth),))]).entries
        levels = tooth_levels(entry.unit, "input_side")["pinion"]
        assert (entry.verdict.action, len(levels)) == ("none", 29)
        assert levels.max() > 5
        peaks.append(levels.argmax())
    assert (peaks[1] - peaks[0]) % 29 == pytest.approx(11, abs=1)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A twin that knows a crack's growth, and a manifest of a cracking unit's first 24 h."""
    folder = tmp_path_factory.mktemp("report")
    ageing.twin().save(folder / "rig.twin")
    gt.export_recordings(ageing.life()[0][:9], folder / "unit", "wav")
    (folder / "slow.yaml").write_text("{speed: 300 rpm, torque: 130 N*m}")
    return folder


@pytest.fixture
def here(files, monkeypatch):
    monkeypatch.chdir(files)
    return files


def test_the_page_gives_the_rul_commands_answer_and_reads_each_file_once(run, here, monkeypatch):
    arguments = "rig.twin", "unit/manifest.yaml", "--future", "slow.yaml", "--risk", "0.1", "--json"
    expected, opened, read = run("rul", *arguments), Counter(), RecordingFile.open
    monkeypatch.setattr(RecordingFile, "open", lambda file: opened.update([file.entry.file]) or read(file))
    found = run("report", *arguments, "-o", "unit.html")
    assert list(opened.values()) == [1] * 9
    assert (found["action"], found["rul"]["rul_h"]) == ("plan", expected["rul_h"])
    assert found["stop_within_h"] == expected["latest_stop_h"]
    page = (here / "unit.html").read_text("utf-8")
    assert page.index("Crack on wheel: stop within") < page.index("How far to trust it") < page.index("Evidence")
    assert "slow.yaml" in page
    assert "not calibrated" in page


def test_an_unfit_recording_is_named_and_left_out(run, here, tmp_path):
    shutil.copytree("unit", tmp_path / "unit")
    broken = sorted(tmp_path.glob("unit/*.wav"))[-1]
    broken.write_bytes(b"RIFF")
    found = run("report", "rig.twin", tmp_path / "unit/manifest.yaml", "-o", tmp_path / "x.html", "--json")
    assert [each["file"] for each in found["left_out"]] == [broken.name]
    assert "1 of 9 could not be used, among them the latest." in found["cautions"]
    for file in tmp_path.glob("unit/*.wav"):
        file.write_bytes(b"RIFF")
    assert (
        ".wav" in run("report", "rig.twin", tmp_path / "unit/manifest.yaml", "-o", tmp_path / "y.html", code=2).stderr
    )
    assert not (tmp_path / "y.html").exists()


def test_recordings_without_ages_give_a_page_without_an_rul(sound):
    found = ageing.twin().report([sound.replace(age=None)] * 2).to_json()
    assert (found["action"], found["rul"]) == ("none", None)
    assert "has no age" in found["reasons"][0]


@pytest.mark.parametrize("output", ["rig.twin", "slow.yaml", "unit/manifest.yaml", "unit/truth.csv", "link.html"])
def test_only_a_page_is_ever_replaced(run, here, output):
    if output == "link.html":
        os.link("rig.twin", output)
    before = (here / output).read_bytes()
    assert (
        output in run("report", "rig.twin", "unit/manifest.yaml", "--future", "slow.yaml", "-o", output, code=2).stderr
    )
    assert (here / output).read_bytes() == before


def test_a_plan_needs_a_twin_that_knows_how_it_ages(sound):
    with pytest.raises(gt.InputError, match="not trained for RUL"):
        gt.Twin(ageing.scenario().gearbox).report([sound], future="slow.yaml")


@pytest.fixture(scope="module")
def odd(tmp_path_factory, run):
    """A gearbox and a fleet in which every name looks like code."""
    folder = tmp_path_factory.mktemp("odd")
    gears = {"driver": {"name": MARKUP, "teeth": 29}, "driven": {"name": MATH, "teeth": 44}}
    gearbox = {
        "name": MARKUP,
        "stages": [{"name": MATH, "module": "2 mm", "face_width": "20 mm", **gears}],
        "sensors": [{"name": FORMULA, "near": MARKUP}, {"name": MATH, "near": MATH}],
    }
    (folder / "odd.yaml").write_text(json.dumps(gearbox, ensure_ascii=False), "utf-8")
    simulator = gt.Simulator(gt.read_gearbox(folder / "odd.yaml"))
    recording = simulator.record("600 rpm", "40 N*m")
    fleet = [recording.replace(unit_id=name, age=age * HOUR) for name in (MARKUP, FORMULA, MATH) for age in range(3)]
    gt.export_recordings(fleet, folder / "fleet", "wav")
    return folder


@pytest.fixture(scope="module")
def odd_report(odd):
    found = replace(CRACK, gear=MATH, evidence=(MARKUP,), probabilities={MARKUP: 1.0}, teeth={MATH: (1.0,) * 44})
    names = MARKUP, FORMULA, MATH
    told = Told(dict.fromkeys(names, [found] * 3), dict.fromkeys(names, replace(forecast(gear=MATH), notes=(MARKUP,))))
    twin = gt.Twin(gt.read_gearbox(odd / "odd.yaml"), diagnosers={"told": told}, prognosers={"told": told})
    return twin.report(gt.read_recordings(odd / "fleet/manifest.yaml"), detailed=1, workers=1)


def texts_in(address):
    """Of an SVG picture, which must be well formed."""
    return [
        each.text for each in ElementTree.fromstring(base64.b64decode(address.partition(",")[2])).findall(".//{*}text")
    ]


def chromium(folder, *arguments):
    if not (program := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder / 'profile'}", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout


# The page forbids scripts, so a page around it does the measuring.
PROBE = """<!doctype html><meta charset="utf-8"><script>
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("output").textContent += JSON.stringify({
    title: page.querySelector("h1").innerText,
    units: all("#ranking .name").map(cell => cell.innerText),
    active: all("b, script, link, iframe, object, [href]:not([href^='#'])").length,
    pictures: all("img").map(image => [image.naturalWidth, image.src]),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    verdict_bottom: page.querySelector(".verdict").getBoundingClientRect().bottom,
  }) + "\\n";
}
</script><output></output>"""


def test_in_a_browser_names_stay_text_and_the_page_stands_alone(odd_report, tmp_path):
    page = odd_report.html()
    frames = [
        f'<iframe width="{width}" onload="measure(this)" srcdoc="{escape(page)}"></iframe>' for width in (1100, 400)
    ]
    (tmp_path / "probe.html").write_text(PROBE + "".join(frames), "utf-8")
    dumped = chromium(tmp_path, "--dump-dom", (tmp_path / "probe.html").as_uri())
    wide, narrow = map(json.loads, unescape(re.search("<output>(.*?)</output>", dumped, re.DOTALL)[1]).splitlines())
    for seen in (wide, narrow):
        assert (seen["title"], seen["units"]) == (MARKUP, [MARKUP, FORMULA, MATH])
        assert (seen["active"], seen["overflow"]) == (0, 0)
        assert seen["verdict_bottom"] < 500
    assert len(wide["pictures"]) == 6
    assert all(width > 0 and address.startswith("data:") for width, address in wide["pictures"])
    assert {MARKUP, FORMULA, MATH} <= {text for _, address in wide["pictures"] for text in texts_in(address)}
    assert not re.search(r"https?:|url\(|@import", page)


def test_it_prints_on_a_few_pages(here, tmp_path):
    ageing.twin().report(gt.read_recordings("unit/manifest.yaml")).save(tmp_path / "unit.html")
    chromium(tmp_path, f"--print-to-pdf={tmp_path / 'unit.pdf'}", (tmp_path / "unit.html").as_uri())
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "unit.pdf").read_bytes())) <= 4


def test_names_stay_text_in_the_terminal_and_in_exported_tables(run, odd):
    printed = run("analyze", odd / "odd.yaml", odd / "fleet/manifest.yaml", "--details", "-o", odd / "table.csv").stdout
    assert all(name in printed for name in (MARKUP, FORMULA, MATH))
    for table in (odd / "table.csv", odd / "fleet/truth.csv"):
        with table.open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {MARKUP, f"'{FORMULA}", MATH} <= cells
        assert FORMULA not in cells


def test_results_show_themselves_in_a_notebook(odd, odd_report):
    unit = odd_report.entries[0].unit
    recording = odd_report.recordings[0].replace(name=f"{MARKUP} {MATH}")
    results = recording, analyze(recording, unit.gearbox), replace(unit.diagnosis, name=recording.name), unit.series
    for result in (*results, replace(unit.rul, unit_id=MARKUP)):
        shown = result._repr_html_()
        assert unescape(re.search("<pre.*?>(.*)</pre>", shown, re.DOTALL)[1]) == repr(result)
        assert "<b>" not in shown
        assert any(MARKUP in text for text in texts_in(re.search('src="(.*?)"', shown)[1]))
    assert unit.rul.plot()._repr_png_().startswith(b"\x89PNG")
    assert "<b>" not in odd_report._repr_html_()


def test_a_result_with_nothing_to_draw_shows_its_text():
    dry = Run(None, 3, 1000, 15.0, 0.1, ())
    assert re.fullmatch("<pre[^>]*>Run.*</pre>", dry._repr_html_())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_gearbox_is_drawn_with_its_names_as_they_are(odd, run):
    run("show", odd / "odd.yaml", "--plot", odd / "odd.svg")
    assert escape(MARKUP, quote=False) in (odd / "odd.svg").read_text("utf-8")
