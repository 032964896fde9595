"""Delimited text as people save it. Expected values are those that the test wrote."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from geartwin import InputError, read_recordings
from geartwin.readers.table import read_table

G = 9.80665
VALUES = np.random.default_rng(0).normal(size=(2, 60)).round(4)
HEADER = "time (s),front (g),rear (g)\n"
ROWS = [f"{index / 1000:.3f},{a},{b}\n" for index, (a, b) in enumerate(VALUES.T)]
CLEAN = HEADER + "".join(ROWS)
BARE = "".join(row.partition(",")[2] for row in ROWS)


@pytest.fixture
def save(tmp_path):
    def write(content, name="run.csv"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def timed(times, header="time (s)"):
    return f"{header},front (g)\n" + "".join(f"{time},{(-1) ** i * (i % 7)}\n" for i, time in enumerate(times))


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "blanks": CLEAN.replace(",", "  "),
    "title": "Rig 2, test 14\n\nChannels,2\nOperator,Ann,day shift\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "empty rows": HEADER + "\n" + "".join(ROWS[:9]) + ",,\n\n" + "".join(ROWS[9:]) + ",,\n",
    "CRLF and BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "row of units": "time,front,rear\ns,g,g\n" + "".join(ROWS),
    "capitals": CLEAN.replace("time (s)", "TIME (S)").replace("(g)", "[G]"),
    "typographic minus": CLEAN.replace("-", "−"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "milliseconds": HEADER.replace("(s)", "(MS)") + "".join(f"{i},{row}\n" for i, row in enumerate(BARE.split())),
    "clock": "Date,Time,front (g),rear (g)\n" + "".join(f"01.02.2024,12:00:0{row}" for row in ROWS),
    "rate in the title": "Sample rate: 1 kHz\nfront_g,rear_g\n" + BARE,
    "other quantities": "time (s),front (g),rear (g),oil (°C),flag\n" + "".join(f"{row[:-1]},40,1\n" for row in ROWS),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_users_save_it_gives_the_same_signal(save, form):
    recording = read_recordings(save(SAME[form]))[0]
    assert (recording.channels, recording.sample_rate) == (("front", "rear"), 1000)
    np.testing.assert_allclose(recording.signals, G * VALUES)


def test_zipped_text(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("run.txt", BARE.replace(",", " "))
        archive.writestr("__MACOSX/._run.txt", "")
    np.testing.assert_allclose(read_recordings(tmp_path / "run.zip", sample_rate=1e3, unit="g")[0].signals, G * VALUES)


@pytest.mark.parametrize(
    "write",
    [
        lambda path, values: pd.DataFrame(values.T).to_csv(path),
        lambda path, values: pd.DataFrame(values.T, columns=[1, 2]).to_csv(path, index=False),
        lambda path, values: np.savetxt(path, values),
        lambda path, values: pd.DataFrame(values).to_csv(path),
        lambda path, values: pd.DataFrame(values, ["a (g)", "b (g)"]).to_csv(path, sep=";", decimal=",", header=False),
    ],
    ids=["pandas", "numbered", "rows", "pandas rows", "named rows"],
)
def test_numbered_headings_are_no_samples_and_samples_may_be_in_rows(tmp_path, write):
    write(tmp_path / "run.csv", values := np.tile(VALUES, 5))
    np.testing.assert_allclose(read_recordings(tmp_path / "run.csv", sample_rate=1e3, unit="g")[0].signals, G * values)


def test_a_windows_file_with_a_superscript_two(save):
    recording = read_recordings(save(CLEAN.replace("(g)", "(m/s²)").encode("cp1252")))[0]
    np.testing.assert_allclose(recording.signals, VALUES)


@pytest.mark.parametrize("names", [("motor_h", "motor_v"), ("motor_H", "motor_V"), ("acc (x)", "acc (y)")])
def test_a_direction_is_not_hours_or_volts(save, names):
    assert read_recordings(save(",".join(names) + "\n" + BARE), sample_rate=1e3, unit="g")[0].channels == names


def test_an_empty_cell_in_the_first_row_is_nan_and_not_a_header(save):
    recording = read_recordings(save("front,rear\n,0.5\n" + BARE), sample_rate=1e3, unit="g")[0]
    assert recording.channels == ("front", "rear")
    np.testing.assert_allclose(recording.signals[:, 0], [np.nan, 0.5 * G])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "".join(ROWS[:20] + ROWS[21:]), "has a gap after sample 20, from 0.019 to 0.021"),
        (HEADER + "".join(ROWS[:20] + ROWS[10:]), "goes back"),
        (HEADER + "#DIV/0!,1,2\n" + "".join(ROWS), '"#DIV/0!", in row 1 .* "time"'),
        (CLEAN.replace("0.030,", "0.030,1,2,3,"), "rows differ in length.*line 32"),
        ("front (g),rear (g)\n" + BARE, "does not give its sample rate"),
        ("front (g),rear (g)\n" + BARE + ",\n" + BARE, "row 61 of the values is empty"),
        (timed(range(60), "time"), "in no known unit"),
        (CLEAN.replace("time (s)", "Frequency (Hz)"), "holds a spectrum"),
        (CLEAN.replace(" (g)", ""), '"front" has no unit'),
        (CLEAN.replace("(g)", "(V)"), "in volts.*sensitivity"),
        (CLEAN.replace("(g)", "(mm/s)"), "no column holds an acceleration"),
        ("1,5\n2,25\n3,75\n", "could be one number or two"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows of values"),
        ("", "it is empty"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(save, text, cause):
    with pytest.raises(InputError, match=f"run.csv.*{cause}"):
        read_recordings(save(text))[0]


def test_magnitudes_without_a_frequency_axis_are_a_spectrum(save):
    magnitudes = np.abs(np.fft.rfft(np.sin(np.arange(512)) + 0.1 * np.random.default_rng(1).normal(size=512)))
    with pytest.raises(InputError, match="holds a spectrum"):
        read_recordings(save("\n".join(map(str, magnitudes))), sample_rate=1e3, unit="g")[0]


def test_a_stated_rate_may_not_contradict_the_time_column(save):
    with pytest.raises(InputError, match="1000 Hz, not 2000 Hz"):
        read_recordings(save(CLEAN), sample_rate="2 kHz")[0]


@pytest.mark.parametrize(
    ("form", "start"), [("{:.6f}", 0), ("{:.4f}", 0), ("{:.3f}", 0), ("{:.6g}", 9.9), ("{:.6f}", 1.7e9)]
)
def test_rounded_times_give_the_clocks_rate_and_still_show_a_gap(save, form, start):
    times = [form.format(start + index / 25600) for index in range(30_000)]
    assert read_recordings(save(timed(times)))[0].sample_rate == 25600
    with pytest.raises(InputError, match="has a gap after sample 15,000"):
        read_recordings(save(timed(times[:15_000] + times[15_200:])))[0]


def test_times_in_single_precision_are_no_gap(save):
    times = (300 + np.arange(3000) / 25600).astype(np.float32).tolist()
    assert read_recordings(save(timed(times)))[0].sample_rate == 25600


def test_samples_that_are_lost_here_and_there_are_not_taken_for_rounding(save):
    for rate in (1000, 1024):
        with pytest.raises(InputError, match="has a gap"):
            read_recordings(save(timed(np.flatnonzero(np.random.default_rng(0).random(3000) > 0.03) / rate)))[0]


def test_times_in_whole_seconds_need_a_stated_rate(save):
    path = save(timed(index // 1000 for index in range(4500)))
    assert read_recordings(path, sample_rate="1 kHz")[0].samples == 4500
    with pytest.raises(InputError, match="rounded too coarsely"):
        read_recordings(path)[0]


HISTORY = "unit,time,value\nPump é,0,0.5\nPump é,250,0.75\nB,1000,1.5\n"


@pytest.mark.parametrize(
    "text",
    [
        HISTORY,
        "Wear log\n\n" + HISTORY.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        HISTORY.replace(" é", "\xa0e\u0301", 1),
        HISTORY + ",,\nTotal,1250,2.75\n",
        HISTORY.replace("\n", ",note\n", 1).replace("0.75", '0.75,"oil changed,\nfilter too"'),
    ],
)
def test_a_table_as_users_save_it(save, text):
    table = read_table(save(text))[["unit", "time", "value"]]
    assert table.to_numpy().tolist() == [["Pump é", 0, 0.5], ["Pump é", 250, 0.75], ["B", 1000, 1.5]]


def test_a_first_row_of_0_and_1_is_values(save):
    assert read_table(save("time,value\n0,1\n1,1.5\n2,1.7\n"))["value"].tolist() == [1, 1.5, 1.7]


def test_a_table_keeps_its_lines_and_a_first_row_without_a_value(save):
    table = read_table(save("Log\n" + HISTORY.replace("0.5", "")))
    assert table["value"].isna().to_dict() == {3: True, 4: False, 5: False}


@pytest.mark.parametrize("text", ['time,value\n500,1\n"1,000",2\n', "time;value\n500;1\n1.000;2\n"])
def test_a_mark_that_could_be_thousands_is_not_guessed(save, text):
    with pytest.raises(InputError, match="could mark decimals or thousands"):
        read_table(save(text))


def test_the_time_column_is_numbered_as_in_the_file(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 2))
    np.savetxt(path := tmp_path / "run.csv", np.column_stack([values, np.arange(200) / 2]), delimiter=",")
    (recording,) = read_recordings(path, unit="m/s^2", time={"column": 3, "unit": "ms"})
    assert recording.sample_rate == pytest.approx(2000)
    np.testing.assert_allclose(recording.signals, values.T)
