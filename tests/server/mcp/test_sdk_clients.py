"""Tools of both benches through the official SDKs, which check the replies themselves."""

import asyncio
import importlib.util
import json
import os
import subprocess
from pathlib import Path

import pytest
from amber import chloride_substitution
from sampling import rotor
from support import BIN, MODERN, mlmm, need, write_xyz

pytestmark = [pytest.mark.usefixtures("with_root"), pytest.mark.once]


@pytest.fixture
def calls(peptide, tmp_path):
    layered = str(tmp_path / "layered.pdb")
    system = {
        "input_pdb": layered,
        "parm7": str(peptide.parm),
        "charge": 0,
        "out_dir": str(tmp_path),
    }
    layers = {"model_indices": peptide.indices, "radius_freeze": 3}
    return [
        ("root_cpp", {"code": "int twice(int n) { return 2 * n; }"}),
        ("root_python", {"code": "ROOT.twice(21)"}),
        ("define_layer", {"input_pdb": str(peptide.plain), "output_pdb": layered} | layers),
        ("run_single_point_oniom", system),
        ("optimize_geometry", system),
    ]


def check(calls, names, texts):
    cpp, python, layers, point, minimum = map(json.loads, texts)
    assert set(names) >= {name for name, _ in calls}
    assert cpp["ok"] and python["value"] == "42"
    assert layers["summary"]["layers"]["ml"] == 5
    assert minimum["summary"]["status"] == "converged"
    assert minimum["summary"]["energy_hartree"] < point["summary"]["energy_au"]


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", MODERN)])
def test_python_sdk(calls, mode, revision):
    need(importlib.util.find_spec("mcp"), "The Python SDK")
    import mcp

    async def talk():
        state = {"RETORT_STATE_DIR": os.environ["RETORT_STATE_DIR"]}
        server = mcp.StdioServerParameters(command=str(BIN / "retort"), args=["serve"], env=state)
        async with mcp.Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [(await client.call_tool(*call)).content[0].text for call in calls]

    check(calls, *asyncio.run(talk()))


@pytest.mark.parametrize("flavour", ["2024", "v1", "v2-legacy", "v2-modern"])
def test_typescript_sdk(calls, node_clients, flavour):
    command = ["node", node_clients / "run.mjs", flavour, BIN / "retort", json.dumps(calls)]
    seen = json.loads(subprocess.check_output(command))
    check(calls, seen["tools"], [result["content"][0]["text"] for result in seen["results"]])


def every_call(peptide):
    """(tool, arguments, fields of its summary). HCN turns into HNC; the peptide is prepared."""
    write_xyz("hcn.xyz", "HCN", [(-1.06, 0.05, 0), (0, 0, 0), (1.14, 0, 0)])
    write_xyz("hnc.xyz", "HCN", [(2.15, 0.05, 0), (0, 0, 0), (1.16, 0, 0)])
    write_xyz("guess.xyz", "HCN", [(0.4, 1.1, 0), (0, 0, 0), (1.19, 0, 0)])
    plain, parm = str(peptide.plain), str(peptide.parm)
    layered = {"parm7": parm, "charge": 0}
    hcn = {"input_pdb": "hcn.xyz", "charge": 0}
    guess = {"input_pdb": "guess.xyz", "charge": 0}
    saddle = {"input_pdb": "ts/final_geometry.xyz", "charge": 0}
    ends = {"reactant_pdb": "hcn.xyz", "product_pdb": "hnc.xyz"}
    axes = "[(1,2,1.1,1.3),(1,3,1.3,1.5)"
    pocket = {"ligand_id": "SER", "radius_angstrom": 0.5, "output_pdb": "pocket.pdb"}
    _, turning, _, rotor_parm, _, _, _, torsion = rotor()
    profile = {"input_pdb": turning, "parm7": rotor_parm, "backend": "none", "scan_lists": torsion}
    layers = {"output_pdb": "layered.pdb", "model_indices": peptide.indices}
    substitution = chloride_substitution("ACE MET ALA NME", shell=3, movable=2)
    mlmm("all", "-i", "layered.pdb", *substitution, "--tsopt", "-o", "wild")
    return [
        ("fix_altloc", {"input_pdb": plain, "output_pdb": "one.pdb"}, {}),
        ("add_element_info", {"input_pdb": "one.pdb", "output_pdb": "named.pdb"}, {}),
        ("prepare_amber_topology", {"input_pdb": "named.pdb", "output_prefix": "made"}, {}),
        ("extract_pocket", {"complex_pdb": "named.pdb"} | pocket, {}),
        ("define_layer", {"input_pdb": plain} | layers, {}),
        (
            "inspect_structure",
            {"input_pdb": plain, "near": "SER", "measure": "[(1,2)]"},
            {"n_chains": 1},
        ),
        (
            "make_droplet",
            {
                "input_pdb": plain,
                "parm7": parm,
                "model": "SER sidechain",
                "radius_angstrom": 11,
                "out_prefix": "wet",
            },
            {"net_charge": 0},
        ),
        ("run_dynamics", hcn | {"time_ps": 0.1}, {"status": "completed"}),
        ("compute_free_energy_profile", profile, {"status": "success"}),
        ("analyse_residues", {"from_dir": "wild"}, {"status": "success"}),
        ("screen_mutants", {"from_dir": "wild", "mutations": "A3G"}, {"status": "success"}),
        ("check_model", {"input_pdb": "layered.pdb"} | layered, {}),
        ("run_single_point_oniom", {"input_pdb": "layered.pdb"} | layered, {"n_link_atoms": 1}),
        (
            "export_oniom_input",
            {"input_layered_pdb": "layered.pdb", "output_file": "deck.gjf"} | layered,
            {},
        ),
        ("import_oniom_input", {"input_file": "deck.gjf", "output_prefix": "back"}, {}),
        ("optimize_geometry", hcn, {"status": "converged"}),
        ("find_transition_state", guess | {"out_dir": "ts"}, {"status": "converged"}),
        ("compute_frequencies", saddle, {"n_imaginary": 1}),
        ("run_irc", saddle, {}),
        ("scan_1d", guess | {"scan_lists": "[(1,3,1.1)]", "out_dir": "scan"}, {}),
        ("scan_2d", guess | {"scan_lists": axes + "]"}, {"n_grid_points": 4}),
        ("scan_3d", guess | {"scan_lists": axes + ",(2,3,1.15,1.25)]"}, {"n_grid_points": 8}),
        ("optimize_path", ends | {"charge": 0, "out_dir": "path"}, {}),
        ("search_paths", hcn | {"product_pdb": "hnc.xyz"}, {}),
        (
            "run_full_pipeline",
            {"reactant_complex_pdb": "guess.xyz", "charge": 0, "do_tsopt": True},
            {"status": "success"},
        ),
        ("run_single_point_dft", hcn | {"func_basis": "pbe/sto-3g"}, {"status": "converged"}),
        (
            "plot_trajectory",
            {"input_trj_xyz": "path/final_geometries_trj.xyz", "output_png": "a.png"},
            {},
        ),
        ("plot_energy_diagram", {"energies": "[0, 70, 20]", "output_png": "b.png"}, {}),
        ("detect_bond_changes", ends, {}),
    ]


def test_every_mlmm_tool_through_the_python_sdk(peptide):
    need(importlib.util.find_spec("mcp"), "The Python SDK")
    import mcp

    calls = every_call(peptide)

    async def talk():
        env = {"RETORT_STATE_DIR": os.environ["RETORT_STATE_DIR"], "TMPDIR": str(Path.cwd())}
        server = mcp.StdioServerParameters(
            command=str(BIN / "mlmm-mcp"), env=env | {"OMP_NUM_THREADS": "1"}
        )
        async with mcp.Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            replies = [await client.call_tool(name, arguments) for name, arguments, _ in calls]
            last = {"run_id": json.loads(replies[-1].content[0].text)["run_id"]}
            for name, arguments in [("get_run", last), ("cancel_run", last), ("list_runs", {})]:
                assert not (await client.call_tool(name, arguments)).is_error
                names.remove(name)
            return names, [json.loads(reply.content[0].text) for reply in replies]

    names, envelopes = asyncio.run(talk())
    assert names == {name for name, _, _ in calls}
    for (name, _, fields), envelope in zip(calls, envelopes, strict=True):
        assert envelope.get("status") == "ok", (name, envelope)
        assert envelope["verdict"] and envelope["next_step"]
        assert name.startswith("plot_") or "The run is done" not in envelope["verdict"], name
        assert ("methods" in envelope["summary"]) == bool(envelope["out_dir"]), name
        assert envelope["summary"] and envelope["summary"].items() >= fields.items(), name
