import numpy as np
import pandas as pd

import dl4j_dataset as dl

FRAME = pd.DataFrame({"a": np.arange(12) / 4, "b": np.arange(12) ** 2 % 7, "y": list("pqrqprrpqpqr")})


def expected(frame=FRAME, features=("a", "b"), classes=None):
    return dl.DataSet.from_classes(frame[list(features)].to_numpy(float), frame.y.tolist(), classes)
