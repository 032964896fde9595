"""Binary formats, units and tachos. Expected values are those that the test wrote, with each format's own library."""

import pickle
import tempfile
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from geartwin import InputError, read_gearbox, read_recordings, scenarios
from geartwin.identification.angle import shaft_angle
from geartwin.summaries.overview import describe_file

G = 9.80665
RATE = 5120
VALUES = np.random.default_rng(0).normal(size=(3, 200))


def write_tdms(path, values, **properties):
    with TdmsWriter(path) as file:
        properties = {"wf_increment": 1 / RATE, **properties}
        file.write_segment([ChannelObject("run", f"a{i}", row, properties) for i, row in enumerate(values)])


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["run/acceleration"] = values
        file["run"].attrs["sample_rate"] = RATE


def write_mat73(path, values):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in {"x": values.T, "Fs": [[float(RATE)]]}.items():  # MATLAB stores its arrays transposed
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "run.csv": lambda path, values: np.savetxt(path, values.T, delimiter=","),
    "run.wav": lambda path, values: soundfile.write(path, values.T, RATE, "DOUBLE"),
    "rows.mat": lambda path, values: savemat(path, {"x": values, "Fs": RATE}),
    "columns.mat": lambda path, values: savemat(path, {"run": {"x": values.T, "dt": 1 / RATE}}),
    "rows73.mat": write_mat73,
    "columns73.mat": lambda path, values: write_mat73(path, values.T),
    "rows.h5": write_hdf5,
    "columns.h5": lambda path, values: write_hdf5(path, np.ascontiguousarray(values.T)),
    "rows.npy": np.save,
    "columns.npy": lambda path, values: np.save(path, np.ascontiguousarray(values.T)),
    "run.npz": lambda path, values: np.savez(path, x=values, fs=RATE),
    "run.tdms": write_tdms,
}
SCALINGS = [
    (1.0, {"unit": "m/s^2"}),
    (G, {"unit": "g"}),
    (G / 1000, {"unit": "mg"}),
    (1e-3, {"unit": "mm/s²"}),
    (G / 0.01, {"sensitivity": "10 mV/g"}),
    (G / 100, {"unit": "mV", "sensitivity": "100 mV/g"}),
    (10 / 0.002, {"unit": "10 V", "sensitivity": "2 mV/(m/s^2)"}),
]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_signal_and_its_own_rate(tmp_path, name):
    WRITERS[name](tmp_path / name, VALUES)
    if name.endswith((".csv", ".npy")):
        with pytest.raises(InputError, match="does not give its sample rate"):
            read_recordings(tmp_path / name, unit="g")[0]
        return
    recording = read_recordings(tmp_path / name, unit="g")[0]
    assert recording.sample_rate == pytest.approx(RATE)
    np.testing.assert_allclose(recording.signals, G * VALUES)


@given(st.sampled_from(list(WRITERS)), st.sampled_from(SCALINGS), st.permutations(range(3)))
def test_signals_do_not_depend_on_format_unit_or_channel_order(name, scaling, order):
    size, keys = scaling
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](Path(folder, name), VALUES[order] / size)
        channels = {sensor: order.index(row) + 1 for row, sensor in enumerate("abc")}
        recording = read_recordings(Path(folder, name), sample_rate=RATE, channels=channels, **keys)[0]
    np.testing.assert_allclose(recording.signals, VALUES, rtol=1e-10)


def test_the_manifest_may_not_contradict_the_file(tmp_path):
    write_tdms(path := tmp_path / "run.tdms", VALUES, unit_string="Volts")
    with pytest.raises(InputError, match="is in Volts, says the file, not in g"):
        read_recordings(path, unit="g")[0]
    with pytest.raises(InputError, match="sampled at 5120 Hz, not 1000 Hz"):
        read_recordings(path, sample_rate="1 kHz", sensitivity="10 mV/g")[0]


@pytest.mark.parametrize("ending", ["wav", "mat", "h5", "npy", "tdms", "uff", "lvm", "zip", "xlsx"])
def test_a_file_that_is_not_what_its_ending_says_gives_one_message(tmp_path, ending):
    (path := tmp_path / f"run.{ending}").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=f"run.{ending}"):
        read_recordings(path, sample_rate=RATE, unit="g")[0]


def lvm(*starts, dimension="Time"):
    text = "LabVIEW Measurement\nSeparator\tTab\nDecimal_Separator\t.\nMulti_Headings\tYes\nX_Columns\tNo\n"
    segments = [
        f"\t\nChannels\t1\nSamples\t3\nY_Unit_Label\tg\nX_Dimension\t{dimension}\nX0\t{start}\nDelta_X\t0.001\n"
        "***End_of_Header***\nX_Value\tfront\tComment\n\t1\n\t-2\n\t3\n"
        for start in starts
    ]
    return text + "***End_of_Header***\n" + "".join(segments)


def test_lvm_segments_are_joined_only_if_they_follow_on(tmp_path):
    (path := tmp_path / "run.lvm").write_text(lvm(0, 0.003))
    np.testing.assert_allclose(read_recordings(path)[0].signals / G, [[1, -2, 3] * 2])
    for text, cause in ((lvm(0, 1), "gap in time before segment 2"), (lvm(0, dimension="Frequency"), "is a spectrum")):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            read_recordings(path)[0]


def test_complex_values_are_a_spectrum(tmp_path):
    savemat(tmp_path / "run.mat", {"x": np.fft.rfft(VALUES[0])})
    with pytest.raises(InputError, match="is a spectrum, not a time signal"):
        read_recordings(tmp_path / "run.mat", sample_rate=RATE, unit="g")[0]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_numpy_file_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "run.npz", x=np.array([Touch(tmp_path / "ran")]))
    with pytest.raises(InputError):
        read_recordings(tmp_path / "run.npz")[0]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["run.wav", "rows.h5", "columns.h5", "rows.npy", "columns.npy", "run.tdms"])
def test_a_long_file_is_read_in_parts_and_can_go_to_a_worker(tmp_path, monkeypatch, name):
    monkeypatch.setattr("geartwin.readers.assemble._HELD_VALUES", 0)
    monkeypatch.setattr("geartwin.readers.signals._BLOCK", 7000)
    values = np.random.default_rng(1).normal(size=(2, 1 << 19))
    if name == "run.tdms":  # in segments, as a logger writes it
        with TdmsWriter(tmp_path / name) as file:
            for part in np.split(values, 32, axis=1):
                file.write_segment([ChannelObject("run", f"a{i}", row) for i, row in enumerate(part)])
    else:
        WRITERS[name](tmp_path / name, values)
    recordings = read_recordings(tmp_path / name, sample_rate=RATE, unit="m/s^2", channels={"a": 1, "b": 2})
    recording = pickle.loads(pickle.dumps(recordings[0]))
    tracemalloc.start()
    energy = sum(np.square(block).sum(axis=1) for block in recording.blocks(20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 3
    np.testing.assert_allclose(energy, np.square(values).sum(axis=1))
    np.testing.assert_array_equal(recording.source[1:, 6990:21_000], values[1:, 6990:21_000])


TIME = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(2).normal(size=len(TIME))
TURNS = 20 * TIME + 0.5 * TIME**2 - 0.01  # from 20 to 22 Hz
TTL = 2.5 + 2.5 * np.tanh(4 * np.sin(2 * np.pi * 4 * TURNS) - 2)
PULSES = np.interp(np.arange(167) / 4, TURNS, TIME)
TACHOS = {
    "TTL": (TTL, {}),
    "negative-going": (-TTL, {}),
    "AC-coupled and noisy": (TTL - TTL.mean() + 0.1 * NOISE[::-1], {}),
    "pulse times": (np.r_[PULSES, np.full(len(TIME) - len(PULSES), np.nan)], {}),
    "pulse times in ms": (np.r_[1000 * PULSES, np.zeros(len(TIME) - len(PULSES))], {"unit": "ms"}),
    "rpm": (60 * (20 + TIME), {"unit": "rpm"}),
    "Hz": (20 + TIME, {"unit": "Hz"}),
}


@pytest.mark.parametrize("kind", TACHOS)
def test_every_kind_of_tacho_gives_the_same_angle(tmp_path, kind):
    """Closed form: the shaft has made 20 t + t²/2 turns. Each tacho has its own zero."""
    values, keys = TACHOS[kind]
    np.save(tmp_path / "run.npy", [NOISE, values])
    tacho = {"column": 2, "pulses_per_rev": 4, **keys}
    recording = read_recordings(tmp_path / "run.npy", sample_rate=RATE, unit="g", tacho=tacho)[0]
    times = recording.tacho.times
    assert recording.channels == ("channel_1",)
    assert np.ptp(20 * times + times**2 / 2 - np.arange(len(times)) / recording.tacho.pulses_per_rev) < 4e-3
    gearbox = read_gearbox(scenarios.path("helical-rig"))
    assert [recording.speed, shaft_angle(recording, gearbox).speed] == pytest.approx([2 * np.pi * 21] * 2, rel=2e-3)


@pytest.mark.parametrize(
    ("values", "keys", "cause"),
    [
        (TTL, {}, "looks like a tacho.*column: 2"),
        (1200 + NOISE, {"tacho": 2}, "like a speed.*unit: rpm"),
        (TACHOS["pulse times"][0] * 1000, {"tacho": 2}, "but the signals last 2 s"),
        (TTL, {"tacho": 2, "channels": [1, 2]}, "is the time or the tacho"),
        (TTL, {"tacho": 5}, "no column 5; it has 2"),
    ],
)
def test_a_tacho_is_not_misread(tmp_path, values, keys, cause):
    np.save(tmp_path / "run.npy", [NOISE, values])
    with pytest.raises(InputError, match=cause):
        read_recordings(tmp_path / "run.npy", sample_rate=RATE, unit="g", **keys)[0]


def test_a_synchronous_average_needs_no_rate_and_is_kept_as_it_is(tmp_path):
    np.savetxt(tmp_path / "tsa.txt", VALUES[0])
    recording = read_recordings(tmp_path / "tsa.txt", samples_per_rev=200, shaft="wheel", unit="m/s^2")[0]
    assert (recording.sample_rate, recording.samples_per_rev, recording.shaft) == (None, 200, "wheel")
    np.testing.assert_allclose(recording.signals, VALUES[:1])


@pytest.mark.parametrize("name", WRITERS)
def test_the_printed_manifest_loads_once_its_blanks_are_filled(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    WRITERS[name](path := tmp_path / f"#1 [{name}]: {name}", np.array([NOISE, TTL, -NOISE]))
    described = describe_file(path)
    assert [channel["role"] for channel in described["channels"]] == ["sensor", "tacho", "sensor"]
    (manifest := tmp_path / "manifest.yaml").write_text(described["manifest"])
    with pytest.raises(InputError, match=r"has no unit|does not give its sample rate"):
        read_recordings(manifest)[0]
    manifest.write_text(described["manifest"].replace("unit:", "unit: g").replace("rate:", "rate: 5120 Hz"))
    recording = read_recordings(manifest)[0]
    np.testing.assert_allclose(recording.signals, [G * NOISE, -G * NOISE])
    assert len(recording.tacho.times) == 168  # 4 × 42 turns
