"""The tests that are marked `long`: whole analyses, of which `make test` has shorter versions."""

import subprocess
import sys

from measure import BUILD


def run() -> None:
    subprocess.run([sys.executable, "-m", "pytest", "-m", "long"], cwd=BUILD.parent, check=True)
