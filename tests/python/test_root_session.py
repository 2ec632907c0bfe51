"""The client for a ROOT session."""

import os
import signal
from pathlib import Path

import pytest
import retort

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("with_root")]


def test_cells_tools_failures_and_ctrl_c():
    with retort.RootSession() as root:
        root.cpp("int twice(int n) { return 2 * n; }")
        drawn = root.python('h = ROOT.TH1D("h", "", 3, 0, 1); h.Draw(); print("a"); ROOT.twice(21)')
        assert (drawn["value"], drawn["stdout"]) == ("42", "a\n")
        assert Path(drawn["canvases"][0]["path"]).read_bytes().startswith(b"\x89PNG")
        with pytest.raises(retort.RootError, match="division") as failure:
            root.python("1 / 0")
        assert failure.value.reply["error_type"] == "ZeroDivisionError"
        with pytest.raises(KeyboardInterrupt):
            root.python(
                "import time; h = None; print('asleep', flush=True); time.sleep(600)",
                progress=lambda line: "asleep" in line and os.kill(os.getpid(), signal.SIGINT),
            )
        assert root.python("h.GetName()")["value"] == "'h'"
        with pytest.raises(retort.RootError, match=r"absent\.root"):
            root.call("root_inspect", path=Path("absent.root"))
        with pytest.raises(retort.RootError, match="colour"):
            root.call("root_canvas", colour=3)
    with pytest.raises(retort.RootError, match="has ended"):
        root.python("1")


def test_a_server_that_does_not_start_says_why():
    with pytest.raises(retort.RootError, match="--wiat"):
        retort.RootSession(server_options=["--wiat"])
