"""The shape of the project itself."""

import collections
import graphlib
import json
import re
import shutil
import subprocess
import sys

import pytest
from support import BIN, BUILD, PROJECT, need

SOURCE = PROJECT / "src"
FILES = sorted(SOURCE.rglob("*.[ch]"))
SERVER = ["server/event", "server/mcp", "server/runs", "server/root", "server/tools"]
METHODS = ["opt", "vib", "ts", "path", "md"]
ENGINE = ["math", "chem", "io", "mm", "qm", "qmmm", *METHODS, "prep", "workflow", "report", "cli"]
ENGINE += ["library"]


def includes(path):
    """The project's own files that `path` includes, from src/."""
    names = re.findall(r'#include "(.+?)"', path.read_text())
    return [name for name in names if (SOURCE / name).exists()]


def layer_of(name):
    folders = name.split("/")
    return "/".join(folders[: 2 if folders[0] == "server" else 1])


def test_a_layer_includes_only_those_above_it():
    allowed = {"base": {"base"}, "options": {"base", "options"}}
    for group in (SERVER, ENGINE):
        allowed |= {layer: {"base", *group[: i + 1]} for i, layer in enumerate(group)}
    for layer in [*SERVER, "cli", "library"]:
        allowed[layer].add("options")
    for path in FILES:
        layer = layer_of(str(path.relative_to(SOURCE)))
        if layer != "bin":
            assert {layer_of(name) for name in includes(path)} <= allowed[layer], path


def test_the_methods_see_a_potential_and_no_more_of_the_energy():
    for path in FILES:
        if path.parent.name in METHODS:
            energy = {name for name in includes(path) if layer_of(name) in ("mm", "qm", "qmmm")}
            assert energy <= {
                f"qmmm/{n}.h" for n in ("potential", "restraints", "collective_variable")
            }, path


def test_no_files_include_each_other_in_a_circle():
    def module_of(name):
        """A .c file goes with its header, and with the private header of its parts."""
        return re.sub(r"([_/]steps|_ops)?\.[ch]$", "", name)

    modules = collections.defaultdict(set)
    for path in FILES:
        module = module_of(str(path.relative_to(SOURCE)))
        modules[module] |= set(map(module_of, includes(path))) - {module}
    assert len(list(graphlib.TopologicalSorter(modules).static_order())) == len(modules)


def test_no_folder_is_crowded():
    counts = collections.Counter(path.parent for path in FILES if path.suffix == ".c")
    assert max(counts.values()) <= 32, counts.most_common(1)


@pytest.mark.parametrize(
    ("method", "file"),
    [
        ("RS-P-RFO", "ts/rfo.c"),
        ("L-BFGS", "math/lbfgs.c"),
        ("link atom", "qmmm/link_atoms.c"),
        ("growing string", "path/growing_string.c"),
        ("microiteration", "opt/microiteration.c"),
    ],
)
def test_a_search_for_a_method_finds_its_file(method, file):
    assert method in (SOURCE / file).read_text()


def test_the_reference_page_is_current():
    assert (
        subprocess.check_output([BUILD / "tools/reference"], text=True)
        == (PROJECT / "docs/reference.md").read_text()
    ), "run `make docs`"


def test_no_library_is_looked_for_in_the_working_directory():
    for path in [*BIN.iterdir(), BUILD / "lib/libretort.so"]:
        dynamic = subprocess.check_output(["readelf", "--dynamic", path], text=True)
        for places in re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic):
            assert all(place.startswith(("/", "$ORIGIN")) for place in places.split(":")), path


def test_the_server_loads_no_science():
    assert not re.search(
        "blas|gomp|python",
        subprocess.check_output(["ldd", BIN / "retort"], text=True).replace(str(PROJECT), ""),
    )


@pytest.mark.once
@pytest.mark.parametrize(
    ("without", "tool", "programs"),
    [
        ("ROOT", "inspect_structure", {"retort", "mlmm", "mlmm-mcp"}),
        ("MLMM", "root_python", {"retort", "root_mcp_server"}),
    ],
)
def test_either_bench_builds_alone(serve, tmp_path, without, tool, programs):
    kept = r"^(?:CMAKE_C_COMPILER(?:_LAUNCHER)?|CMAKE_C_FLAGS|CMAKE_PREFIX_PATH):.*"
    settings = re.findall(kept, (BUILD / "CMakeCache.txt").read_text(), re.M)
    options = [f"-D{line}" for line in [*settings, f"RETORT_{without}=OFF", "RETORT_TESTS=OFF"]]
    # Ninja then compiles only the files whose command differs from the whole build's.
    for objects in BUILD.glob("CMakeFiles/*.dir"):
        shutil.copytree(objects, tmp_path / "alone/CMakeFiles" / objects.name)
    for record in (".ninja_log", ".ninja_deps"):
        shutil.copy(BUILD / record, "alone")
    for entry in PROJECT.iterdir():  # ccache may have recorded paths such as ../src
        (tmp_path / entry.name).symlink_to(entry)
    subprocess.run(
        ["cmake", "-S", PROJECT, "-B", "alone", "-G", "Ninja", *options],
        check=True,
        capture_output=True,
    )
    subprocess.run(["cmake", "--build", "alone"], check=True, capture_output=True)
    assert {path.name for path in tmp_path.glob("alone/bin/*")} == programs
    assert ("openblas" in (tmp_path / "alone/build.ninja").read_text()) == (without == "ROOT")
    tools = serve(command=[tmp_path / "alone/bin/retort", "serve"]).request("tools/list")["result"][
        "tools"
    ]
    assert tools[0]["name"] == tool and ("root_cpp" in json.dumps(tools)) == (without == "MLMM")


def test_without_an_installer_make_says_what_to_install(tmp_path):
    for name in ("Makefile", "environment.yml"):
        shutil.copy(PROJECT / name, tmp_path)
    done = subprocess.run(
        [shutil.which("make"), "demo"],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0 and "Install micromamba, mamba or conda" in done.stderr


def test_make_takes_a_prefix_as_users_write_it(tmp_path):
    for name in ("Makefile", "environment.yml"):
        shutil.copy(PROJECT / name, tmp_path)
    plan = subprocess.check_output(["make", "-n", "install", "HOME=/h", "PREFIX=~/p"], text=True)
    assert '-DCMAKE_INSTALL_PREFIX="/h/p"' in plan
    done = subprocess.run(
        ["make", "-n", "install", "PREFIX=/a b"], capture_output=True, text=True, check=False
    )
    assert done.returncode != 0 and "cannot have a space" in done.stderr


@pytest.mark.once
@pytest.mark.usefixtures("with_root")
def test_the_demo(tmp_path):
    need(shutil.which("antechamber"), "AmberTools")
    output = subprocess.check_output(
        [sys.executable, PROJECT / "examples/demo.py", BIN / "retort", tmp_path], text=True
    )
    assert (
        float(re.search(r"Mass = (\S+)", output)[1]) == pytest.approx(91.19, abs=0.05)
        and "Verified: a free-energy barrier" in output
    )
    assert (tmp_path / "z_peak.png").read_bytes().startswith(b"\x89PNG")
