"""`retort install-backend`, with an installer that only notes what it is asked."""

import signal
import subprocess
from pathlib import Path

import pytest
from support import BIN, PROJECT, eventually

ENVIRONMENTS = PROJECT / "workers/environments"
INSTALLER = """#!/bin/sh
echo "$@" >> calls
mkdir -p "$5/bin"
touch "$5/bin/python"
printf '#!/bin/sh\\necho uv "$@" >> calls; eval "$UV_DOES"\\n' > "$5/bin/uv"
chmod +x "$5/bin/uv"
"""


def start(*names, **env):
    installer = Path("conda").resolve()
    if not installer.exists():
        installer.write_text(INSTALLER)
        installer.chmod(0o755)
    env = {"PATH": "/nowhere", "CONDA_EXE": str(installer), "RETORT_BACKENDS": "own"} | env
    command = [BIN / "retort", "install-backend", *names]
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


def install(*names, code=0, **env):
    process = start(*names, **env)
    said = process.communicate()[1]
    assert process.returncode == code, said
    return said


def test_it_makes_an_environment_once_and_again_when_its_base_changes(tmp_path):
    install("mace", "dft")
    install("mace")
    Path("own/mace/.installed").write_text("another base")
    install("mace")
    calls = [line.split() for line in Path("calls").read_text().splitlines()]
    files = ["torch.yml", "mace.txt", "python.yml", "dft.txt", "mace.txt", "torch.yml", "mace.txt"]
    assert [Path(call[-1]).resolve() for call in calls] == [ENVIRONMENTS / name for name in files]
    assert str(tmp_path / "own/mace/bin/python") in calls[1]
    assert sorted(path.name for path in Path("own").iterdir()) == ["dft", "mace"]


def test_a_failure_or_ctrl_c_leaves_no_half_environment():
    assert "exited with status 7; recover" in install("dft", code=1, UV_DOES="exit 7")
    assert not list(Path("own").iterdir())
    process = start("dft", UV_DOES="touch waiting; sleep 600")
    eventually(Path("waiting").exists)
    assert "another process" in install("dft", code=1)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate()[1] and not list(Path("own").iterdir())


def test_a_failed_upgrade_keeps_the_environment_that_worked():
    install("mace")
    Path("own/mace/.installed").write_text("an older base")
    install("mace", code=1, UV_DOES="exit 7")
    assert Path("own/mace/.installed").read_text() == "an older base"
    assert [path.name for path in Path("own").iterdir()] == ["mace"]


def test_what_a_kill_left_is_replaced_but_not_an_environment_of_the_users():
    process = start("orb", UV_DOES="touch waiting; sleep 600")
    eventually(Path("waiting").exists)
    process.kill()
    process.communicate()
    install("orb")
    Path("own/uma/bin").mkdir(parents=True)
    assert "Retort did not make it" in install("uma", code=1) and Path("own/uma/bin").exists()


@pytest.mark.parametrize(
    ("names", "env", "code", "complaint"),
    [
        ([], {}, 2, "no backend is named"),
        (["mace", "../mace"], {}, 2, "no backend '../mace'"),
        (["mace"], {"CONDA_EXE": ""}, 1, "micromamba, mamba and conda are all missing"),
        (["mace"], {"RETORT_BACKENDS": "a b"}, 1, "cannot have a space"),
        (["mace"], {"RETORT_BACKENDS": "conda/x"}, 1, "recover: set RETORT_BACKENDS"),
    ],
)
def test_a_refusal_installs_nothing(names, env, code, complaint):
    assert complaint in install(*names, code=code, **env) and not Path("calls").exists()
