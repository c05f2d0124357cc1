"""Install what the tests need and run them on all cores. Arguments go to pytest.

    python scripts/test.py --quick    # every part of the package, with no Java

Tests of the real DL4J are skipped without a JDK and Maven, and those of PyTorch, a download of gigabytes, without
PyTorch. Where the variable CI is set, PyTorch is installed and a missing Java is a failure.
"""

import os
import sys

from environment import PARALLEL, prepare, run

if __name__ == "__main__":
    prepare("test", *(["torch"] if os.environ.get("CI") else []))
    run("python", "-m", "pytest", *PARALLEL, *sys.argv[1:])
