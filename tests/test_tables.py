"""Tables as people save them, stage lists and furnace logs."""

from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import openpyxl
import pytest

import casehard as ch
from casehard.io.table import read_table
from cases import LOADS, STEEL, furnace_log, random_recipe

CLEAN = "Temperature (°C),Duration (h),Potential\n910,7,1.2\n910,2.5,0.8\n820,0.7,0.8\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
START = datetime(2026, 2, 1, 20)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def depth(recipe):
    return ch.simulate(recipe, STEEL, ch.Plate(48)).case_depth(0.35)


def log_text(stamp, header="Time,Temp °C,CP %", minutes=range(0, 613, 2)):
    curve, rows = LOADS[1].curve(), [header]
    for minute in minutes:
        celsius, potential = (np.interp(minute / 60, curve.hours, v) for v in curve[1:])
        celsius = 1.8 * celsius + 32 if "F" in header else celsius
        rows.append(f"{stamp(START + timedelta(minutes=minute), minute)},{celsius:.1f},{potential}")
    return "\n".join(rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN + ";;\n;;\n",
        CLEAN.replace(",", "\t").replace("\n", "\r\n\r\n").upper(),
        "Recipe 12, furnace B\nExported,2026-01-31\n\n"
        + CLEAN.replace(",", " , ")
        + "Total,10.2,\n",
        'T,Time,Cp\n°C,min,%\n910,420,"1,2"\n910,150,"0,8"\n820,42,"0,8"\n'.replace(
            "T,", "Temp,", 1
        ),
        'Stage,Type,Hold,TempF,Carbon\n1,Boost,7:00,"1,670.0",1.2%\n2,Diffuse,2:30,1670,.8\n3,,0:42,1508,0.8\n',
    ],
)
def test_spellings_of_a_stage_table(saved, text, encoding):
    curve = ch.read_recipe(saved(text, encoding)).curve()
    assert np.array(curve) == pytest.approx(np.array(LOADS[1].curve()))


def test_vacuum_stages_and_ramps(saved):
    text = "kind,celsius,minutes,ramp\ndiffuse,960,60,yes\nBoost,960,2,\ndiffuse,960,30,no\n"
    expected = [
        ch.Stage.diffuse(960, 1, ramp=True),
        ch.Stage.boost(960, 2 / 60),
        ch.Stage.diffuse(960, 0.5),
    ]
    assert list(ch.read_recipe(saved(text)).stages) == expected


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("row 3, column 'Potential': 'n/a' is not a number", CLEAN.replace("2.5,0.8", "2.5,n/a")),
        (r"row 3, column 'Duration \(h\)': the cell is empty", CLEAN.replace("2.5", "")),
        ("row 2: potential = 12 .* Did you mean 1.2", CLEAN.replace("1.2", "12")),
        ("row 2 has more cells", CLEAN.replace(".", ",")),
        ("'1,200' could have a decimal mark", "celsius;hours;potential\n910;7;1,200\n"),
        ("has no unit", CLEAN.replace(" (h)", "")),
        ("is the potential", CLEAN.replace("Potential", "x")),
        ("no row of column names", CLEAN.split("\n", 1)[1]),
        ("no rows of numbers", ""),
        ("duration or the running time", "time (h),celsius,potential\n1,900,1\n2,900,1\n"),
        ("could each be the temperature", "hours,temp 1,temp 2,potential\n1,900,901,1\n"),
        (
            "row 102.*gap of 62 minutes",
            log_text(
                lambda _, m: m, "Elapsed min,Temp,CP", [*range(0, 200, 2), *range(260, 600, 2)]
            ),
        ),
        (
            "row 12: time runs backward",
            log_text(lambda _, m: m, "Time (min),Temp,CP", [*range(10), *range(7, 90)]),
        ),
        ("ambiguous", "Date,Temp,CP\n01/02/2026 10:00,900,1\n03/02/2026 10:00,900,1\n"),
        (
            "row 2: celsius = 1670 .* °F",
            log_text(lambda _, m: m, "Time (min),Temp F,CP").replace(" F", ""),
        ),
    ],
)
def test_a_faulty_table_is_named(saved, message, text):
    with pytest.raises(ch.InputError, match=f"table.csv.*{message}"):
        ch.read_recipe(saved(text))


@pytest.mark.parametrize(
    "form",
    [
        "%H:%M",
        "%I:%M:%S %p",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d/%m/%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%d/%m/%y %H:%M",
    ],
)
def test_clock_times_past_midnight(saved, form):
    recipe = ch.read_recipe(saved(log_text(lambda time, _: time.strftime(form))))
    assert recipe.hours == pytest.approx(10.2)
    assert depth(recipe) == pytest.approx(1.310, rel=0.003)


@pytest.mark.parametrize(
    "text",
    [
        log_text(lambda _, minute: 60 * minute, "t [s],Temperature (°F),Carbon potential"),
        log_text(lambda time, _: time.strftime("%d/%m/%Y,%H:%M"), "Date,Time,Temp,CP"),
        log_text(lambda _, minute: 46054.8 + minute / 1440),
        log_text(lambda time, _: time.strftime("%H:%M"), minutes=range(612, -1, -2)),
        log_text(
            lambda _, m: f"{m},900",
            "Minutes,Temp setpoint,Temp,CP",
            sorted({0, 612, *np.random.default_rng(0).integers(0, 612, 400).tolist()}),
        ),
    ],
    ids=["fahrenheit", "date column", "serial dates", "newest first", "irregular"],
)
def test_other_logs(saved, text):
    assert depth(ch.read_recipe(saved(text))) == pytest.approx(1.310, rel=0.003)


def test_a_gap_can_be_bridged(saved):
    text = log_text(lambda _, m: m, "Elapsed min,Temp,CP", [*range(0, 200, 2), *range(260, 613, 2)])
    assert depth(ch.read_recipe(saved(text), max_gap_minutes=90)) == pytest.approx(1.310, rel=0.003)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Log")
    for row in (["Furnace 3"], [], [None, "Time", "Temp", "CP"]):
        sheet.append(row)
    for minute in range(0, 481, 5):
        sheet.append([None, START + timedelta(minutes=minute), 920, 1.125])
    book.save(tmp_path / "log.xlsx")
    assert ch.read_recipe(tmp_path / "log.xlsx").stages == (ch.Stage(920, 8, 1.125),)


def test_thousands_separators_follow_the_rest_of_the_table(saved):
    for text in ("a;b\n1.234;0,5\n1 000;2\n", 'a,b\n"1,234",0.5\n1000,2\n'):
        assert read_table(saved(text)).numbers("a").tolist() == [1234, 1000]


@pytest.mark.parametrize("seed", range(12))
def test_a_condensed_log_carburizes_as_all_its_rows_do(seed):
    rng = np.random.default_rng(seed)
    while (source := random_recipe(rng)).stages[-1].kind != "gas":
        pass
    hours, celsius, potential = furnace_log(
        source, 3600 * source.hours / rng.choice([40, 700, 6000]), seed
    )
    potential = np.maximum(
        potential + 0.1 * np.sin(3 * hours) - 0.7 * (np.abs(hours - 0.8 * hours[-1]) < 0.03), 0
    )
    celsius = np.maximum(celsius + 12 * np.sin(5 * hours), 760)
    steps = [0, *(end - start for start, end in pairwise(hours))]
    whole = ch.Recipe(
        [ch.Stage(*row, ramp=True) for row in zip(celsius, steps, potential, strict=True)]
    )
    condensed = ch.Recipe.from_log(hours, celsius, potential)
    ours, exact = ch.sweep([condensed, whole], STEEL, ch.Plate(40), tolerance=1e-4).carbon
    assert ours == pytest.approx(exact, abs=0.003)


def test_a_day_at_one_row_a_second_becomes_a_few_stages():
    recipe = ch.Recipe.from_log(*furnace_log(LOADS[3]))
    assert len(recipe.stages) < 40
    assert depth(recipe) == pytest.approx(2.092, rel=0.002)


@pytest.mark.parametrize(
    ("hours", "text"),
    [
        (12.5 / 60, "kind,temp,duration (mm:ss)\nboost,960,2:00\ndiffuse,960,10:30\n"),
        (2.5, "temp,duration (hh:mm),cp\n930,2:30,1\n"),
        (0.6, "Step,Temp,Time (min),CP\n" + "".join(f"{n},930,{n},1\n" for n in range(1, 9))),
        (5.2, "Type,Temp,Hold (h),CP\nPreheat,400,1,\nSoak,930,4,1.1\nQuench,60,0.2,\n"),
        (4, "Furnace,3,Load,4711\nT,t (h),Cp\n930,4,1.1\nMax,4,1.1\nEnd of report\n"),
        (10.2, log_text(lambda t, _: f"{t:%H:%M},8620", "Time,Steel type,Temp,CP")),
        (10.2, log_text(lambda _, m: f"{m},Soak", "Time (min),Segment type,Temp,CP")),
        (10.2, log_text(lambda _, m: m, "Duration (min),Temp,CP")),
        (10.2, log_text(lambda _, m: f"{m}:00", "Elapsed (mm:ss),Temp,CP")),
        (10.2, log_text(lambda _, m: 1.77e9 + 60 * m, "Timestamp,Temp,CP")),
        (10.2, log_text(lambda t, _: f"{t} UTC")),
        (10.2, log_text(lambda t, _: f"{t:%H:%M}", minutes=np.arange(612, 0, -0.25).tolist())),
        (
            10.2,
            log_text(
                lambda t, m: f"{t.date() if m in (0, 240) else ''},{t:%H:%M}", "Date,Time,T,CP"
            ),
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_durations_and_running_times_are_told_apart(saved, hours, text):
    assert ch.read_recipe(saved(text)).hours == pytest.approx(hours)


@pytest.mark.parametrize(
    ("message", "text"),
    [
        *(
            ("holds the running time", f"Step,Temp,{name} (h),CP\n1,930,4,1.1\n2,930,6,0.8\n")
            for name in ("Cumulative time", "End time", "Elapsed")
        ),
        ("each be the time", "Temp,Duration (h),Elapsed (h),CP\n930,4,4,1.1\n930,2,6,0.8\n"),
        ("duration or the running time", "celsius,hours,cp\n" + 7 * "930,1,1\n" + "930,2,1\n"),
        ("has no unit", log_text(lambda _, m: 30_000 + m, minutes=range(30))),
        ("row 3: .* failed sensor", "Elapsed (h),Temp,CP\n0,930,1\n1,0,0\n2,930,1\n"),
    ],
    ids=lambda value: value[:30],
)
def test_doubtful_times_and_readings_are_refused(saved, message, text):
    with pytest.raises(ch.InputError, match=message):
        ch.read_recipe(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        (
            "Hours,Temp type K,Oil temp,Carbon output %,Carbon probe mV,Carbon "
            "SP\n4,1060,60,2,1130,1.1"
        ),
        "Hours,Temp ºF,Carbon monoxide %,Cpot\n4,1940,2,1.1",
        "Hours,Atmosphere temp,CP\n4,1060,1.1",
    ],
)
def test_other_channels_are_not_mistaken(saved, text):
    assert ch.read_recipe(saved(text)).stages == (ch.Stage(1060, 4, 1.1),)


@pytest.mark.parametrize(
    "text",
    [
        "Temp,Ramp time (min),Soak time (h),CP\n920,60,4,1.1\n860,30,1,0.8\n",
        "Temp,Ramp (°C/min),Soak (h),CP\n920,15,4,1.1\n860,2,1,0.8\n",
        "Temp (°F),Ramp rate (deg/h),Soak (h),CP\n1688,1620,4,1.1\n1580,216,1,0.8\n",
        "Type,Temp,Hours,CP\nRamp,920,1,1.1\nSoak,920,4,1.1\nRamp down,860,.5,.8\nSoak,860,1,.8\n",
    ],
)
def test_ramp_and_soak_programs(saved, text):
    curve = ch.read_recipe(saved(text)).curve()
    assert curve.hours == pytest.approx([0, 1, 1, 5, 5, 5.5, 5.5, 6.5])
    assert curve.celsius == pytest.approx([20, 920, 920, 920, 920, 860, 860, 860])


@pytest.mark.parametrize("start", [np.timedelta64(0, "m"), np.datetime64("2026-01-01T22:00", "ns")])
def test_arrays_of_dates_and_time_spans(start):
    times = start + np.array([0, 300], dtype="m8[m]")
    assert ch.Recipe.from_log(times, [900, 900], [1, 1]).hours == pytest.approx(5)
    with pytest.raises(ch.InputError, match="potential must be an array of numbers"):
        ch.Recipe.from_log(times, [900, 900], ["high", "low"])


def test_a_level_named_max_is_no_summary(saved):
    assert len(read_table(saved("feed,a,b\nmin,1,2\nmin,2,3\nmax,1,4\nmax,2,5\n"))) == 4


def test_a_date_beside_durations_makes_no_log(saved):
    text = "Date,Hours,Temp,CP\n2026-01-31,4,930,1.1\n2026-01-31,2,930,0.8\n"
    assert ch.read_recipe(saved(text)).hours == 6
