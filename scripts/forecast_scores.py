"""Score a real DL4J LSTM, trained after one `convert --auto`, against the naive forecasts on public data.

    python scripts/forecast_scores.py FOLDER [FILE...]

FOLDER has the files of SETS, which docs/performance.md credits. Each figure is the sum of the absolute errors on the
held-out future, in percent of the sum of the true values.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import dl4j_dataset as dl
import real_dl4j

UPDATES = 300
SCALES = {"all series": {"normalize_labels": True}, "id": {"scale_by": "id"}, "window": {"scale_by": "window"}}
SETS = {  # the steps of a season, and the options
    "Walmart_Store_sales.csv": (
        52,
        {"id": "Store", "label": "Weekly_Sales", "known": "Holiday_Flag", "window": 8, "horizon": 4},
    ),
    "airline-passengers.csv": (12, {"label": "Passengers", "window": 12, "horizon": 6}),
    "daily-min-temperatures.csv": (365, {"label": "Temp", "window": 14, "horizon": 7, "gaps": "fill"}),
    "taxi_new_york_passengers.csv": (336, {"label": "#Passengers", "window": 12, "horizon": 12}),
}


def prepared(source: Path, season: int, options: dict, folder: Path) -> dict[str, np.ndarray]:
    """Converts once for each scale. Returns the true values of the test windows, and the naive forecasts."""
    for scale, choice in SCALES.items():
        result = dl.convert(
            source, folder / scale, auto=True, labels_2d=True, split=0.8, batch_size=256, **options, **choice
        )
    (cutoff,) = (note.rpartition(" ")[2] for note in result.notes if "test part starts" in note)
    raw = {"id": options.get("id"), "label": options["label"], "features": options["label"], "regression": True}
    raw |= {"time": result.recipe.time, "window": season, "horizon": options["horizon"], "labels_2d": True}
    dl.convert(source, folder / "raw.bin", split=cutoff, gaps="fill", fill="previous", **raw)
    test = dl.load(folder / "raw-test.bin")
    past = test.features[:, 0]
    return {"true": test.labels, "naive": past[:, -1:], "seasonal naive": past[:, : options["horizon"]]}


def main(sources: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore", dl.DataWarning)
    print(f"| Set | Naive | Seasonal naive | {' | '.join(SCALES)} |")
    for name in names:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            found = prepared(sources / name, *SETS[name], folder)
            real_dl4j.run("forecasting.TrainForecast", UPDATES, *(folder / scale for scale in SCALES), timeout=3600)
            for scale in SCALES:
                found[scale] = np.array(list(map(json.loads, (folder / f"{scale}.txt").read_text().splitlines())))
        true = found.pop("true")
        scores = (100 * np.abs(forecast - true).sum() / np.abs(true).sum() for forecast in found.values())
        print(f"| {name} | {' | '.join(f'{score:.1f}' for score in scores)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(SETS))
