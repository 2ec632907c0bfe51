"""Has a release write what its users store, as test data for every later one.

    python tests/released/make_fixtures.py RELEASE/build/bin tests/released/VERSION.tar.xz

It needs AmberTools and PySCF. Run it once for a release, and never change what it wrote.
"""

import fcntl
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))

from amber import leap
from molecules import molecule
from support import Server, atom_lines

WORK = Path("/tmp/retort-example")  # the run record holds this name
SERINE = "-i layered.pdb --parm serine.parm7 -q 0"  # its side chain is the QM region
ALL = "all -i formaldehyde.xyz -q 0 -s [(2,3,0.98)] --max-nodes 6 --tsopt --thermo"
GRID = "scan2d -i hcn.xyz -q 0 -s [(1,2,1.1,1.2),(1,3,1.0,1.1)]"
PATH = "-i hcn.xyz hnc.xyz -q 0 --max-nodes 6"

FINISHED = {
    "opt": "opt -i hcn_top.xyz -q 0",
    "tsopt": "tsopt -i hcn_top.xyz -q 0",
    "freq": "freq -i top.xyz -q 0 --dump-hess top.npz",
    "irc": "irc -i top.xyz -q 0",
    "scan": "scan -i hcn.xyz -q 0 -s [(1,3,1.4)]",
    "scan2d": GRID,
    "path-opt": f"path-opt {PATH}",
    "path-search": f"path-search {PATH}",
    "all": f"{ALL} --dft --dft-func-basis pbe/sto-3g --dft-grid-level 1",
    "third-spellings": "opt -i hcn_top.xyz -q 0 --opt-mode heavy -b xtb --hess-device cpu",
    "serine-opt": f"opt {SERINE}",
    "serine-freq": f"freq {SERINE} --dump-hess serine.npz",
    "embedded-opt": f"opt {SERINE} --embedcharge",
    "embedded-freq": f"freq {SERINE} --embedcharge --dump-hess embedded.npz",
    "serine-all": "all -i serine.pdb -c SER -r 0 -s [(12,15,0.75)] --max-nodes 4",
}
# Each is stopped soon after it has written lines that match these patterns, in turn.
INTERRUPTED = {
    "opt": ("opt -i hcn_top.xyz -q 0", [r"cycle +2 "]),
    "rfo": ("opt -i hcn_top.xyz -q 0 --opt-mode hess --dump", [r"cycle +2 "]),
    "tsopt": ("tsopt -i hcn_top.xyz -q 0 --thresh gau_tight", [r"cycle +1 "]),
    "dimer": ("tsopt -i hcn_top.xyz -q 0 --opt-mode grad", [r"cycle +1 "]),
    "irc": ("irc -i top.xyz -q 0", [r"backward +step +3 "]),
    "scan": ("scan -i formaldehyde.xyz -q 0 -s [(2,3,1.7)] -v 3", [r"step 1/2", r"cycle +2 "]),
    "gsm": (f"path-opt {PATH} --no-preopt", [r"cycle +1 "]),
    "dmf": (f"path-opt {PATH} --no-preopt --mep-mode dmf", [r"cycle +2 "]),
    "all": (ALL, [r"== .*irc", r"forward +step +3 "]),
    "serine-opt": (f"opt {SERINE}", [r"cycle +1 "]),
    "embedded-opt": (f"opt {SERINE} --embedcharge", [r"cycle +1 "]),
    "freq": ("freq -i serine.pdb -q 0 --max-write 0", [r"region: charge"]),
}
ARRAYS = {
    "scan2d": GRID,
    "freq": "freq -i top.xyz -q 0",
    "embedded-freq": f"freq {SERINE} --embedcharge",
}
HESSIANS = {
    "top": "irc -i top.xyz -q 0",
    "serine": f"irc {SERINE}",
    "embedded": f"irc {SERINE} --embedcharge",
}
# For their size: pages, animations, and the pictures that no later stage reads.
LEFT_OUT = re.compile(r"^scratch|\.(html|log)$|cm-1(_trj\.xyz|\.pdb)$|(?<!_MEP)\.png$")


def mlmm(programs, command):
    return subprocess.check_output([programs / "mlmm", *command.split()], text=True)


def make_inputs(programs):
    for name in ("hcn", "hnc", "hcn_top", "formaldehyde"):
        molecule(name)
    mlmm(programs, "tsopt -i hcn_top.xyz -q 0 --thresh gau_tight -o scratch")
    shutil.copy("scratch/final_geometry.xyz", "top.xyz")
    leap("source leaprc.protein.ff14SB\ns = sequence {ACE SER NME}", "serine")
    names = [line[12:16].strip() for line in atom_lines("serine.pdb")]
    side_chain = f"{names.index('CB') + 1}-{names.index('HG') + 1}"
    mlmm(programs, f"define-layer -i serine.pdb -o layered.pdb --model-indices {side_chain}")


def interrupt(programs, command, patterns):
    """Holds the run by a pipe with room for one line, until a checkpoint is due, then kills it."""
    reader, writer = os.pipe2(os.O_DIRECT)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with subprocess.Popen([programs / "mlmm", *command.split()], stdout=writer) as run:
        os.close(writer)
        for pattern in patterns:
            while not re.search(pattern, line := os.read(reader, 4096).decode()):
                assert line, f"{command} never wrote {pattern}"
        time.sleep(2)
        os.read(reader, 4096)
        time.sleep(3)
        run.kill()
    os.close(reader)


def carried_on(programs, command, folder, flag):
    """What the release itself makes of a copy of the folder."""
    shutil.copytree(folder, "aside")
    log = mlmm(programs, f"{command} {flag}")
    summary = json.loads(Path(folder, "summary.json").read_text())
    shutil.rmtree(folder)
    os.rename("aside", folder)
    cycle = re.search(r"^(?:cycle|forward +step|backward +step) +(\d+)", log, re.MULTILINE)
    return {"command": command, "first_cycle": cycle and int(cycle[1]), "summary": summary}


def with_folder(command, folder):
    return f"{command} -o {folder}" + ("" if command.startswith("all") else " --out-json")


def make_cases(programs):
    cases = {}
    for name, words in FINISHED.items():
        command = with_folder(words, folder := f"finished/{name}")
        mlmm(programs, command)
        again = carried_on(programs, command, folder, "--resume")["summary"]
        cases[folder] = {"command": command, "n_gradient_calls": again["n_gradient_calls"]}
    for name, (words, patterns) in INTERRUPTED.items():
        command = with_folder(words, folder := f"interrupted/{name}")
        interrupt(programs, command, patterns)
        assert not Path(folder, "summary.json").exists(), f"{command} was not stopped in time"
        cases[folder] = carried_on(programs, command, folder, "--resume")
    for name, words in ARRAYS.items():
        command = with_folder(words, folder := f"arrays/{name}")
        for task in (1, 2):
            mlmm(programs, f"{command} --share {task}/2")
        cases[folder] = carried_on(programs, command, folder, "--merge")
    for name, words in HESSIANS.items():
        command = f"{words} --read-hess {name}.npz --max-cycles 2"
        mlmm(programs, with_folder(command, "scratch"))
        summary = json.loads(Path("scratch/summary.json").read_text())
        cases[f"hessians/{name}"] = {"command": command, "summary": summary}
    Path("cases.json").write_text(json.dumps(cases, indent=1) + "\n")


def make_run_records(programs):
    """One run that ends well and one that fails, with the answers that the server gave."""
    server = Server(WORK, command=[programs / "mlmm-mcp"], env={"OMP_NUM_THREADS": "1"})
    answers = [
        server.call("run_single_point_oniom", input_pdb="hcn.xyz", charge=charge, out_dir=folder)
        for charge, folder in ((0, "served/sp"), (1, "served/refused"))
    ]
    assert server.close() == 0
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    for path in [Path("answers.json"), *Path("state/runs").glob("*/run.json")]:
        text = path.read_text().replace(str(programs), "/usr/local/bin")
        path.write_text(text.replace(json.dumps(socket.gethostname()), '"workstation"'))


def pack(programs, destination):
    with tarfile.open(destination, "x:xz") as archive:
        for path in sorted(Path().rglob("*")):
            if path.is_file() and (path.parts[0] == "state" or not LEFT_OUT.search(str(path))):
                data = path.read_bytes()
                assert not re.search(f"{programs.parents[1]}|{sys.prefix}".encode(), data), path
                entry = tarfile.TarInfo(str(path))
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))


def main(programs, destination):
    WORK.mkdir()
    os.chdir(WORK)
    os.environ["OMP_NUM_THREADS"] = "1"
    make_inputs(programs)
    make_cases(programs)
    make_run_records(programs)
    pack(programs, destination)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
