"""Writes aeon_answers.json: what aeon reads from a few made-up files."""

import json
import tempfile
from pathlib import Path


def ts(tags, *lines):
    return "\n".join(["# made up", "@problemName p", *(f"@{tag}" for tag in tags.split(", ")), "@data", *lines, ""])


FILES = {
    "one.ts": ts("univariate true, equalLength true, seriesLength 3, classLabel true 2 1", "1,2.5,3:1", "-4,5e-3,6:2"),
    "several.ts": ts(
        "univariate false, dimensions 2, equalLength false, classLabel true Walk Run",
        "1,2,3:4,5,6:Run",
        "7:8:Walk",
        "9,10:11,12:Run",
    ),
    "gaps.ts": ts("missing true, univariate true, equalLength true, classLabel true a b", "1,?,3:a", "NaN,5,6:b"),
    "targets.ts": ts("univariate true, equalLength true, targetLabel true", "1,2:0.5", "3,4:7"),
    "stamped.ts": ts(
        "timeStamps true, univariate true, equalLength true, classLabel true a b",
        "(2024-01-01 00:00:00,1.5),(2024-01-01 00:01:00,2.0):a",
        "(2024-01-02 00:00:00,3.0),(2024-01-02 00:01:00,4.5):b",
    ),
    "one.arff": "@relation p\n@attribute t0 numeric\n@attribute t1 numeric\n@attribute y {a,b}\n@data\n1,2,b\n3,4,a\n",
    "several.arff": (
        "@relation p\n@attribute series relational\n@attribute t0 numeric\n@attribute t1 numeric\n"
        "@attribute t2 numeric\n@end series\n@attribute y {a,b}\n@data\n'1,2,3\\n4,5,6',b\n'7,8,9\\n10,11,12',a\n"
    ),
}
OPTIONS = {"one.arff": {"lists": "steps"}, "several.arff": {"features": "series.T"}}


def main():
    import aeon
    from aeon.datasets import load_from_arff_file, load_from_ts_file

    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
            X, y = (load_from_ts_file if name.endswith(".ts") else load_from_arff_file)(str(Path(folder, name)))
            answer = {"text": text, "options": OPTIONS.get(name, {}), "X": [x.tolist() for x in X], "y": y.tolist()}
            lines.append(f'"{name}": {json.dumps(answer)}')
    files = ",\n".join(lines)
    Path(__file__).with_name("aeon_answers.json").write_text(
        f'{{"aeon": "{aeon.__version__}", "files": {{\n{files}\n}}}}\n'
    )


if __name__ == "__main__":
    main()
