"""Records the windows that Darts cuts from the seeded panels, in darts.json. It needs `pip install darts`.

python -m tests.forecasting.record_darts
"""

import hashlib
import json
from pathlib import Path

import numpy as np

from tests.forecasting.data import panel

ANSWERS = Path(__file__).with_name("darts.json")
SEEDS = range(24)


def digest(rows):
    """Of the windows in any order. Each row has a window's past, its known future, and its targets."""
    rows = np.array(sorted(np.asarray(rows, np.int64).tolist()), "<i8")
    return {"shape": list(rows.shape), "sha256": hashlib.sha256(rows.tobytes()).hexdigest()[:16]}


def windows_of_darts(frame, freq, window, horizon, lead):
    from darts import TimeSeries
    from darts.utils.data.tabularization import create_lagged_training_data
    from darts.utils.missing_values import extract_subseries

    past, rows = list(range(-window, 0)), []
    for _, shop in frame.groupby("shop"):
        whole = TimeSeries.from_dataframe(shop, "day", ["v", "rain", "price"], fill_missing_dates=True, freq=freq)
        for part in extract_subseries(whole):
            if len(part) >= window + lead + horizon:
                features, labels, *_ = create_lagged_training_data(
                    part["v"],
                    output_chunk_length=horizon,
                    output_chunk_shift=lead,
                    past_covariates=part["rain"],
                    future_covariates=part["price"],
                    lags=past,
                    lags_past_covariates=past,
                    lags_future_covariates=list(range(lead, lead + horizon)),
                    uses_static_covariates=False,
                )
                rows.append(np.hstack([features[:, :, 0], labels[:, :, 0]]))
    return np.vstack(rows)


if __name__ == "__main__":
    import darts

    found = [digest(windows_of_darts(frame, freq, **shape)) for frame, freq, shape in map(panel, SEEDS)]
    lines = ",\n".join(f"  {json.dumps(one)}" for one in found)
    ANSWERS.write_text(f'{{"darts": "{darts.__version__}", "panels": [\n{lines}\n]}}\n')
