"""Measure the project beside its peers, and print the table of docs/performance.md.

    python scripts/benchmark.py [TOPIC...] [--quick]

The topics are the files of scripts/benchmarks. It needs Linux, a JDK, Maven, 12 GB of memory and 20 GB of disk.
"""

import sys

from environment import ROOT, prepare, run

TOPICS = (
    "files",
    "padding",
    "lengths",
    "pipeline",
    "bridge",
    "conversion",
    "formats",
    "recipes",
    "forecasting",
    "auto",
    "drift",
    "growth",
    "media",
    "serving",
    "feeding",
    "large",
)

if __name__ == "__main__":
    options = [word for word in sys.argv[1:] if word.startswith("--")]
    topics = [word for word in sys.argv[1:] if word not in options] or TOPICS
    if not set(topics) <= set(TOPICS) or not set(options) <= {"--quick"}:
        sys.exit(f"{__doc__}\nTopics: {', '.join(TOPICS)}")
    prepare("test", "peers")
    print("| Work | Measured | Spread | Note |\n|---|---|---|---|", flush=True)
    for topic in topics:
        run("python", ROOT / "scripts" / "benchmarks" / f"{topic}.py", *options)
