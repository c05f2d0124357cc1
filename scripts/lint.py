"""Check style, types and the direction of imports, compile all the Java with warnings as errors, and run Checkstyle."""

import real_dl4j
from environment import prepare, run

if __name__ == "__main__":
    prepare("test", "lint")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports", "--no-cache")
    real_dl4j.maven(real_dl4j.LATEST, "compile")
    real_dl4j.maven(real_dl4j.LATEST, "test-compile", "checkstyle:check", project=real_dl4j.LIBRARY)
    print("The Java compiles cleanly, and passes Checkstyle.")
