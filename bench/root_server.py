"""A ROOT server of this checkout, for the benchmarks that need no peer."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp_client import Client
from measure import BUILD


@contextmanager
def root_server() -> Iterator[tuple[Client, Path]]:
    """With the empty directory in which it works and keeps its state."""
    with tempfile.TemporaryDirectory() as directory:
        env = {**os.environ, "RETORT_STATE_DIR": directory}
        command = [str(BUILD / "bin" / "root_mcp_server")]
        with Client(command, stderr=subprocess.DEVNULL, cwd=directory, env=env) as client:
            client.initialize()
            yield client, Path(directory)
