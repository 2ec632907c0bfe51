import shutil
import subprocess

import pytest
from browsers import Chromium, Firefox
from support import need


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    need(shutil.which("chromium"), "Chromium")
    with Chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """On a display, for without one it has no WebGL."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    need(program and shutil.which("Xvfb"), "Firefox, with Xvfb,")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        try:
            display = {"DISPLAY": f":{int(xvfb.stdout.readline())}"}
            with Firefox(program, tmp_path_factory.mktemp("firefox"), display) as browser:
                yield browser
        finally:
            xvfb.terminate()


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)
