"""A made-up table with all that real ones have."""

import numpy as np
import pandas as pd


def passengers(count=300, seed=0):
    """Whether one survived follows from the sex and the age, so a network can learn it."""
    random = np.random.default_rng(seed)
    sex, age = random.choice(["female", "male"], count), random.uniform(1, 70, count).round(1)
    days = pd.Timestamp("2023-11-05") + pd.to_timedelta(random.integers(0, 120, count), "D")
    return pd.DataFrame(
        {
            "PassengerId": np.arange(1, count + 1),
            "name": [f"Family {n}, Mr. Given {n * 7}" for n in range(count)],
            "sex": sex,
            "age": np.where(random.random(count) < 0.1, np.nan, age),
            "ticket": [f"T{n * 31 % 9973}" for n in range(count)],
            "fare": random.lognormal(3, 1, count).round(2),
            "port": np.where(random.random(count) < 0.05, None, random.choice(["C", "Q", "S"], count)),
            "ship": "Aurora",
            "boarded": days.strftime("%d/%m/%Y"),
            "alone": random.random(count) < 0.5,
            "survived": np.where((sex == "female") | (age < 8), "yes", "no"),
        }
    )


def visits(ids=12, seed=0):
    """A long table in no order, with a value and a label for each patient."""
    random = np.random.default_rng(seed)
    rows = [
        (f"p{who}", day, round(random.normal(70, 5), 1), random.choice(["home", "ward"]), 30 + who, "ab"[who % 2])
        for who in range(ids)
        for day in range(random.integers(3, 7))
    ]
    frame = pd.DataFrame(rows, columns=["who", "day", "pulse", "place", "age", "outcome"])
    return frame.sample(frac=1, random_state=seed)
