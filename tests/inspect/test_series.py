"""What `inspect` says and draws of time series."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main

pytestmark = pytest.mark.usefixtures("here")
DAYS = pd.date_range("2024-01-01", periods=100)
NUMBERS = ",".join(str(at * 7 % 11) for at in range(40))
TSF = "@attribute series_name string\n@attribute start_timestamp date\n@frequency monthly\n@horizon 3\n@data\n"


def shops(days=DAYS):
    """The sales tell the shop and the day."""
    rows = [(shop, day, 0.5 * (day.day % 3), 1000 * shop + day.day_of_year + 0.5) for shop in (1, 2) for day in days]
    return pd.DataFrame(rows, columns=["shop", "day", "price", "sales"])


def saved(table, name="in.csv"):
    Path(name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return name


def run(*words):
    return CliRunner().invoke(main, list(words), catch_exceptions=False)


def lines_of(axes):
    return {line.get_label(): line for line in axes.lines}


def test_the_step_the_span_and_the_gaps():
    path = saved(shops(DAYS.delete([50, 51, 52]))[::-1])
    assert dl.inspect(path)["series"] == {
        "time": "day",
        "id": "shop",
        "count": 2,
        "lengths": {"min": 97, "max": 97},
        "step": "1d",
        "first": "2024-01-01",
        "last": "2024-04-09",
        "gaps": 2,
        "missing_steps": 6,
        "repeated_times": 0,
        "in_order": False,
    }
    assert "not in order\nStep: 1 day\nGaps: 2, which lack 6 steps\n" in run("inspect", path).stdout


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (shops(), "--id shop --time day --window 28 --horizon 7 --labels-2d --auto --label sales"),
        (shops(pd.date_range("2024-01-01", periods=300).delete(range(5, 300, 20))), "--gaps fill"),
        (shops(pd.bdate_range("2024-01-01", periods=80)), "--window 20 --horizon 5"),
        (shops(DAYS[:12]).query("shop == 1"), "--time day --window 4 --horizon 1"),
        (pd.DataFrame({"year": range(1900, 1960), "lynx": np.arange(60) % 7 * 10}), "--time year"),
        (pd.DataFrame({"d": DAYS[:9].repeat(24), "hr": [*range(24)] * 9, "cnt": np.arange(216) % 31}), "--time d,hr"),
        (f"{TSF}a:2020-01-01 00-00-00:{NUMBERS}\nb:2020-03-01 00-00-00:{NUMBERS}\n", "--horizon 3"),
        (f"{','.join(f'V{at}' for at in range(44))}\na,{NUMBERS},1,2,3\nb,{NUMBERS},,,\n", "--lists steps"),
    ],
    ids=["panel", "gaps", "trading days", "short", "years", "hours", "tsf", "lines"],
)
def test_the_proposed_forecast_works_and_is_drawn(table, flags):
    facts = dl.inspect(saved(table))
    words = shlex.split(facts["command"])
    assert flags in " ".join(words) and facts["forecast"]
    assert run(*words[1:]).exit_code == 0
    assert dl.open("in-batches/test")[:].labels.shape[1] == facts["forecast"]["horizon"]
    assert len(lines_of(dl.plot("in.csv").axes[1])["window"].get_ydata()) == facts["forecast"]["window"]


def test_other_tables_with_dates_get_no_forecast():
    random = np.random.default_rng(0)
    people = pd.DataFrame({"joined": random.choice(DAYS, 300), "city": random.choice(list("abcde"), 300)})
    facts = dl.inspect(saved(people.assign(age=random.integers(20, 60, 300))))
    assert (facts["series"], facts["forecast"]) == (None, None)
    assert "drawn only if it has series" in run("inspect", "in.csv", "--plot", "in.png").stderr
    events = pd.DataFrame({"at": DAYS[0] + pd.to_timedelta(random.integers(1, 9999, 99).cumsum(), "s")})
    assert "Step: none is regular" in run("inspect", saved(events.assign(x=random.random(99)))).stdout
    facts = dl.inspect(saved(shops().assign(label=["up", "down"] * 100)))
    assert (facts["series"]["step"], facts["label"], facts["forecast"]) == ("1d", "label", None)


def test_the_picture_of_a_table_shows_the_windows_and_the_cutoff_of_the_command():
    facts = dl.inspect(saved(shops()))
    summary = run(*shlex.split(facts["command"])[1:]).output
    whole, _, last, test = dl.plot("in.csv").axes[:4]
    cutoff = pd.Timestamp(whole.lines[1].get_xdata()[0])
    assert f"starts at {cutoff.date()}" in summary
    assert lines_of(last)["labels"].get_ydata()[-1] == 1000 + cutoff.day_of_year - 1 + 0.5
    assert lines_of(test)["labels"].get_ydata().tolist() == (1000.5 + cutoff.day_of_year + np.arange(7)).tolist()
    assert run("inspect", "in.csv", "--plot", "in.png").exit_code == 0 and Path("in.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.parametrize(
    "options",
    [
        {"auto": True},
        {"scale_by": "window", "labels_2d": True},
        {"normalize": True, "normalize_labels": True, "layout": "NWC"},
        {"labels_per": "step"},
    ],
)
def test_the_picture_of_a_converted_forecast_has_its_own_units(options):
    flags = {"id": "shop", "time": "day", "label": "sales", "regression": True, "window": 4, "horizon": 2}
    dl.convert(shops(), "out", split="2024-03-01", batch_size=50, **flags, **options)
    axes = dl.plot("out").axes
    assert len(axes) == 6
    for one, first in ((axes[0], 1001.5), (axes[3], 1060.5 if "labels_per" in options else 1057.5), (axes[5], 2095.5)):
        lines = lines_of(one)
        drawn = [*lines["window"].get_ydata(), *lines["labels"].get_ydata()]
        assert drawn == pytest.approx(first + np.arange(6), abs=0.01) and "cutoff" in lines
