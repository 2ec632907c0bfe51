"""Real systems, against values that other programs computed."""

import json

import numpy as np
import pytest
from support import (
    DATA,
    KCAL,
    SANITIZED,
    b_factors,
    mlmm,
    needs_shared,
    peak_megabytes,
    processes_of,
    refusal,
    summary_of,
)

pytestmark = needs_shared
MUTASE = DATA / "chorismate_mutase"
TOPOLOGY = MUTASE / "wt.sp20.top"


def references():
    return json.loads((DATA / "references.json").read_text())


@pytest.mark.parametrize("name", ["substrate_layered.pdb", "site_layered.pdb"])
def test_mutase(name):
    expected = references()["chorismate_mutase"][name]
    summary = summary_of("sp", "-i", MUTASE / name, "--parm", TOPOLOGY, "-q", expected["charge"])
    assert summary["energy_au"] == pytest.approx(expected["total"], abs=1e-6)
    assert summary["energy_terms"] == pytest.approx(
        {k: expected[k] for k in summary["energy_terms"]}, abs=1e-6
    )
    assert np.abs(np.load("out/forces.npy") + np.load(MUTASE / expected["gradient"])).max() < 1e-5
    assert summary["n_link_atoms"] == expected["link_atoms"]
    assert any("HOMO-LUMO" in warning for warning in summary["warnings"]) == (
        "homo_lumo_gap_ev" in expected
    )
    mlmm(
        "define-layer",
        "-i",
        MUTASE / "cm_md.pdb",
        "-o",
        "layered.pdb",
        "--model-indices",
        expected["model_indices"],
    )
    assert list(b_factors("layered.pdb")) == list(b_factors(MUTASE / name))


@pytest.mark.parametrize("point", ["r", "ts", "p"])
@pytest.mark.parametrize("kind", ["pdb", "xyz"])
def test_peptide(point, kind):
    stem = DATA / "peptide" / point
    summary = summary_of(
        "sp",
        "-i",
        f"{stem}.{kind}",
        "--ref-pdb",
        f"{stem}.pdb",
        "--parm",
        DATA / "amber/p_complex.parm7",
        "-q",
        -1,
    )
    assert summary["energy_au"] == pytest.approx(
        references()["peptide"][point][f"energy_at_{kind}"], abs=1e-6
    )


@pytest.mark.parametrize(
    "name",
    [
        "ash.parm7",
        "p_complex.parm7",
        "tz2.parm7",
        "ff14ipq.parm7",
        "znf_1264.prmtop",
        "peptide_with_tip4p.prmtop",
    ],
)
def test_amber_systems(name):
    systems = json.loads((DATA / "amber/energies.json").read_text())["systems"]
    system = next(s for s in systems if s["topology"].endswith(name))
    summary = summary_of(
        "opt",
        "-i",
        DATA / system["coordinates"],
        "--parm",
        DATA / system["topology"],
        "--mm-only",
        "--no-microiter",
        "--max-cycles",
        1,
    )
    openmm = system["openmm_reference"]
    expected = openmm.get("tot_after_rebuilding_extra_points", openmm["tot"])
    assert summary["energy_hartree"] * KCAL == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("topology", "coordinates", "named"),
    [
        ("ala_ala_ala.parm7", "ala_ala_ala.rst7", "CHAMBER"),
        ("old.prmtop", "old.inpcrd", "pre-Amber-7"),
        ("old.prmtop", "ncinpcrd.rst7", "pre-Amber-7"),
    ],
)
def test_what_is_not_evaluated_is_refused_by_name(topology, coordinates, named):
    assert named in refusal(
        "opt", "-i", DATA / "amber" / coordinates, "--parm", DATA / "amber" / topology, "--mm-only"
    )


def test_a_real_netcdf_restart_is_read():
    amber = DATA / "amber"
    words = ["-i", amber / "ncinpcrd.rst7", "--parm", amber / "ash.parm7", "--mm-only"]
    assert "it has 2101 atoms" in refusal("opt", *words)


def test_the_enzyme_is_minimised_through_mcp(serve, tmp_path):
    server = serve()
    call = server.start_call(
        "optimize_geometry",
        input_pdb=str(MUTASE / "substrate_layered.pdb"),
        parm7=str(TOPOLOGY),
        charge=-2,
        out_dir=str(tmp_path / "enzyme"),
    )
    server.wait_for_progress("cycle")
    assert max(map(peak_megabytes, processes_of(str(tmp_path / "enzyme")))) < 200 or SANITIZED
    reply = server.finish_call(call)
    summary = reply["summary"]
    assert summary["status"] == "converged" and summary["n_gradient_calls"] <= 150
    point = summary_of(
        "sp",
        "-i",
        f"{reply['out_dir']}/final_geometry.xyz",
        "--ref-pdb",
        MUTASE / "substrate_layered.pdb",
        "--parm",
        TOPOLOGY,
        "-q",
        -2,
    )
    assert point["energy_au"] == pytest.approx(summary["energy_hartree"], abs=1e-8)
    assert (
        np.abs(np.load("out/forces.npy")[b_factors(MUTASE / "substrate_layered.pdb") < 15]).max()
        < 4.5e-4
    )
