"""Other projects' sample files and the public measurements. Expected values are from each folder's SOURCE.md."""

import numpy as np
import pytest
from measured import oedi_manifest, phm_manifest
from scipy.io import wavfile

from geartwin import InputError, read_recordings
from geartwin.readers.formats import read_channels
from geartwin.readers.yaml_text import dump_yaml
from geartwin.summaries.overview import describe_file

G = 9.80665
SHAPES = {  # signals, samples, Hz, the first one's unit
    "tdms/raw1.tdms": (7, 2000, 50_000, "Volts"),
    "tdms/big_endian.tdms": (2, 3500, 1000, None),
    "tdms/raw_timestamps.tdms": (1, 128, 1000, None),
    "uff/Sample_UFF58_ascii.uff": (1, 79_292, 65_536, "Pa"),
    "uff/Sample_UFF58b_bin.uff": (1, 79_292, 65_536, "Pa"),
    "uff/MPSTD#Set001_2024_10_08_10_27_07.uff": (4, 222_400, 3200, "m/s2"),
    "uff/binary8byte.uff": (1, 250, 100, "g"),
    "uff/time-history-not-all-columns-filled.uff": (1, 13, 20_000, "m/s²"),
    "lvm/short.lvm": (2, 10, 25_600, "Newtons"),
    "lvm/long_single_header_multi_ch.lvm": (3, 16_384, 1024, "g"),
    "lvm/multi_time_column.lvm": (2, 3, 51_200, "Volts"),
    "lvm/no_decimal_separator.lvm": (3, 4, 4000, "g"),
    "lvm/with_empty_fields.lvm": (3, 7, 1000, None),
    "wav/test-44100Hz-2ch-32bit-float-le.wav": (2, 441, 44_100, None),
    "wav/test-44100Hz-le-1ch-4bytes-rf64.wav": (1, 4410, 44_100, None),
    "wav/test-44100Hz-le-1ch-4bytes.wav": (1, 4410, 44_100, None),
    "wav/test-48000Hz-2ch-64bit-float-le-wavex.wav": (2, 480, 48_000, None),
    "wav/test-8000Hz-le-2ch-1byteu.wav": (2, 800, 8000, None),
    "wav/test-8000Hz-le-3ch-5S-24bit.wav": (3, 5, 8000, None),
}


@pytest.mark.parametrize("name", SHAPES)
def test_channels_rate_and_unit(data, name):
    found = [item for item in read_channels(data / "formats" / name) if not item.problem and item.name != "X_Value"]
    assert (len(found), len(found[0][:]), found[0].sample_rate, found[0].unit) == SHAPES[name]


def test_daqmx_values_are_scaled(data):
    recording = read_recordings(data / "formats/tdms/raw1.tdms", sensitivity="1 V/g", channels="First Channel")[0]
    assert recording.signals[0, 0] == pytest.approx(-0.18402661 * G)


def test_one_name_at_three_rates_must_be_chosen(data):
    path = data / "formats/tdms/Digital_Input.tdms"
    with pytest.raises(InputError, match="several columns are called"):
        read_recordings(path, unit="g", channels="Dev1_port3_line7 - line 0")[0]
    recordings = [read_recordings(path, unit="g", channels=column)[0] for column in (1, 2, 3)]
    assert [(item.samples, item.sample_rate) for item in recordings] == [(20_000, 2000), (400, 40), (8, 0.8)]


def test_text_and_binary_uff_agree(data):
    text, binary = (read_channels(data / f"formats/uff/Sample_UFF58{end}.uff")[0] for end in ("_ascii", "b_bin"))
    np.testing.assert_allclose(text[:], binary[:], rtol=0, atol=5.1e-7)


def test_lvm_with_decimal_commas_leaves_the_force_out(data):
    assert read_recordings(data / "formats/lvm/short.lvm")[0].signals[:, 0].tolist() == [1.204792]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("uff/sample_dataset58_psd.uff", "is a spectrum"),
        ("uff/non_ascii_header.uff", "is a spectrum"),
        ("uff/Sample_UFF58b_bin.uff", "is in Pa"),
        ("lvm/with_comments.lvm", "must be evenly spaced"),
        ("mat/teststructnest_7.4_GLNX86.mat", "holds no signal"),
        ("mat/testcell_7.4_GLNX86.mat", "differ in length"),
        ("mat/testfile1.mat", "differ in length"),
        ("mat/testfile2.mat", "does not give its sample rate"),
    ],
)
def test_what_is_no_recording_says_why(data, name, cause):
    with pytest.raises(InputError, match=cause):
        read_recordings(data / "formats" / name)[0]


@pytest.mark.parametrize("name", ["testdouble_7.4_GLNX86", "testdouble_6.1_SOL2", "testhdf5_7.4_GLNX86"])
def test_every_mat_version_holds_the_same_vector(data, name):
    """SciPy's tests made it as 0:pi/4:2*pi."""
    recording = read_recordings(data / f"formats/mat/{name}.mat", sample_rate=1, unit="m/s^2")[0]
    np.testing.assert_allclose(recording.signals, [np.arange(9) * np.pi / 4])


@pytest.mark.filterwarnings("ignore:Chunk")
def test_wav_is_scaled_to_full_scale_like_scipys_reading(data):
    for path in (data / "formats/wav").iterdir():
        stored = wavfile.read(path)[1]
        offset, full = {"uint8": (128, 128), "int32": (0, 2**31)}.get(stored.dtype.name, (0, 1))
        found = np.column_stack([channel[:] for channel in read_channels(path)])
        np.testing.assert_allclose(found, (stored.reshape(len(stored), -1).astype(float) - offset) / full)


def test_every_printed_manifest_loads(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = []
    for path in sorted((data / "formats").glob("*/*.*")):
        try:
            described = describe_file(path)
            if text := described["manifest"]:
                for key, value in {"unit": "V", "sensitivity": "10 mV/g", "sample_rate": "1 kHz"}.items():
                    text = text.replace(f"{key}:", f"{key}: {value}")
                (tmp_path / "m.yaml").write_text(text, encoding="utf-8")
                assert read_recordings("m.yaml")[0].samples > 1
        except InputError:
            refused.append(path.name)
    assert refused == ["with_comments.lvm", "teststructnest_7.4_GLNX86.mat"]


def test_all_phm_files(data, tmp_path):
    count = 0
    for gear_set in ("spur", "helical"):
        (tmp_path / "m.yaml").write_text(dump_yaml(phm_manifest(gear_set)))
        for recording in read_recordings(tmp_path / "m.yaml"):
            short = recording.name.endswith(("spur 1_30hz_High_1.zip", "spur 4_50hz_Low_1.zip"))
            assert recording.signals.shape == (2, 266_656 - short)
            assert recording.signals[0].mean() == pytest.approx(0.022 / 0.01 * G, rel=0.25)
            nominal, measured = recording.speed / (2 * np.pi), 0.1 / np.diff(recording.tacho.times).mean()
            assert nominal - 1.3 < measured < nominal
            count += 1
    assert count == 44


def test_all_oedi_files(data, tmp_path):
    (tmp_path / "m.yaml").write_text(dump_yaml(oedi_manifest()))
    recordings = list(read_recordings(tmp_path / "m.yaml"))
    assert {recording.channels for recording in recordings} == {("a1", "a2", "a3", "a4")}
    rms = [recording.signals[0].std() for recording in recordings]
    assert rms == pytest.approx([3.6, 4.5, 5.3, 6.0, 7.6, 8.3], abs=0.06)
