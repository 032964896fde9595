import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geartwin.histories import read_histories, table_rul


def write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def rows_of(rate, end):
    rng = np.random.default_rng(round(1000 * rate))
    return [(time, 1 + rate * time + rng.normal(0, 0.02)) for time in range(0, end + 1, 10)]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The unit rises from 1 by 0.1 an hour, so at 40 h it has 50 h left until 10."""
    folder = tmp_path_factory.mktemp("tables")
    fleet = [
        (name, *row) for name, rate in zip("abcd", (0.07, 0.09, 0.11, 0.13), strict=True) for row in rows_of(rate, 100)
    ]
    return write(folder / "unit.csv", "time,value", rows_of(0.1, 40)), write(
        folder / "fleet.csv", "unit,time,value", fleet
    )


@pytest.mark.parametrize("model", [(), ("--model", "wiener"), ("--model", "paris")])
def test_json_gives_the_rul_in_the_tables_own_unit(run, tables, model):
    answer = run("rul", "--history", tables[0], "--threshold", 10, "--fleet", tables[1], *model, "--json")
    assert answer["status"] == "degrading"
    assert answer["rul"]["p05"] < answer["rul"]["p50"] < answer["rul"]["p95"]
    assert answer["rul"]["p50"] == pytest.approx(50, rel=0.03)


@settings(max_examples=6)
@given(st.sampled_from([0, 10, 30]), st.lists(st.floats(-50, 50), min_size=1, max_size=4))
def test_later_readings_never_change_an_earlier_rul(tables, at, later):
    rows, folder = rows_of(0.1, at), tables[0].parent
    longer = write(folder / "longer.csv", "time,value", [*rows, *enumerate(later, at + 1)])
    then = table_rul(write(folder / "then.csv", "time,value", rows), 10, tables[1])
    assert table_rul(longer, 10, tables[1], at=at).to_json() == then.to_json()


@pytest.mark.parametrize(
    ("cells", "names"),
    [(("1.1", "1.10", "1.2"), ["1.1", "1.10", "1.2"]), (("7", "07", "7.0"), ["7"]), (("EU", "NA", "NA"), ["EU", "NA"])],
)
def test_names_of_units_are_not_read_as_numbers(tmp_path, cells, names):
    table = write(tmp_path / "t.csv", "unit,time,value", [(cell, time, 1.5) for time, cell in enumerate(cells)])
    assert [unit.unit_id for unit in read_histories(table)] == names


def test_a_falling_index_and_a_plot(run, tmp_path):
    table = write(tmp_path / "t.csv", "Hours (h),Thickness", [(time, 20 - value) for time, value in rows_of(0.1, 60)])
    columns = "--time-column", "hours", "--value-column", "thickness"
    answer = run(
        "rul", "--history", table, "--threshold", 10, *columns, "--falling", "--plot", tmp_path / "t.png", "--json"
    )
    assert answer["rul"]["p50"] == pytest.approx(30, rel=0.1)
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("hours,value\n0,1\n1,2", (), "--time-column"),
        ("time,value\n0,1\n1,2\n2,oops\n3,4", (), 't.csv:4: "value" is "oops"'),
        ('time,value\n0,1.5\n500,2.5\n"1,000",3.5', (), "thousands marks"),
        ("time,value\n2024-01-05,1\n2024-02-05,2", (), "operating time since new"),
        ("time,value\n-1,1\n1,2", (), "t.csv:2"),
        ("unit,time,value\na,0,1\nb,0,2", (), "holds 2 units"),
        ("time,value\n0,1\n1,2", ("--model", "gamma"), "not a model"),
        ("time,value\n0,1\n1,2", ("--plot", "x.docx"), "not the name of a picture"),
    ],
)
def test_bad_tables_are_named(run, tmp_path, text, options, message):
    (tmp_path / "t.csv").write_text(text)
    assert message in run("rul", "--history", tmp_path / "t.csv", "--threshold", 10, *options, code=2).stderr


@pytest.mark.parametrize(("unit", "first_seen"), [(110, 3500), (106, 3750), (101, 4000)])
def test_lasers_that_failed_are_foreseen_at_2000_hours(run, data, unit, first_seen):
    """The readings are 250 h apart, so each failed in the 250 h before it was first seen past the limit."""
    options = "--time-column", "hours", "--value-column", "increase", "--unit", unit, "--at", 2000, "--json"
    rul = run("rul", "--history", data / "degradation/gaas_laser.csv", "--threshold", 10, *options)["rul"]
    assert 2000 + rul["p05"] < first_seen
    assert first_seen - 250 < 2000 + rul["p95"] < 1.3 * first_seen
