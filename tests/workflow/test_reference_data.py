"""Real systems, against values that other programs computed."""

import json

import numpy as np
import parmed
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
    xyz_positions,
)

pytestmark = needs_shared
MUTASE = DATA / "chorismate_mutase"
TOPOLOGY = MUTASE / "wt.sp20.top"


def references():
    return json.loads((DATA / "references.json").read_text())


@pytest.mark.parametrize("name", ["substrate_layered.pdb", "site_layered.pdb"])
def test_mutase(name):
    expected = references()["chorismate_mutase"][name]
    words = ["-i", MUTASE / name, "--parm", TOPOLOGY, "-q", expected["charge"], "--no-embedcharge"]
    summary = summary_of("sp", *words)
    # The reference counts a cut bond twice, so there MM(model) and the atoms beside it differ.
    terms = {"total": summary["energy_au"], **summary["energy_terms"]}
    for key in ("real_mm", "model_high") if expected["link_atoms"] else terms:
        assert terms[key] == pytest.approx(expected[key], abs=1e-6)
    misses = np.abs(np.load("out/forces.npy") + np.load(MUTASE / expected["gradient"])).max(axis=1)
    assert (misses > 1e-5).sum() <= 8 * expected["link_atoms"]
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


@pytest.mark.once
def test_the_cut_bonds_of_the_peptide_have_the_lengths_of_those_that_are_not_cut():
    stem, parm = DATA / "peptide/r", DATA / "amber/p_complex.parm7"
    words = ["-i", f"{stem}.xyz", "--ref-pdb", f"{stem}.pdb", "--parm", parm, "-q", -1]
    in_qm = b_factors(f"{stem}.pdb") < 1
    bonds = [(b.atom1.idx, b.atom2.idx) for b in parmed.load_file(str(parm)).bonds]
    cuts = [(a, b) for a, b in bonds if in_qm[a] != in_qm[b]]
    lengths = []
    for level in [], ["--mm-only"]:
        summary_of("opt", *words, *level)
        x = xyz_positions("out/final_geometry.xyz")
        lengths.append([np.linalg.norm(x[a] - x[b]) for a, b in cuts])
    assert len(cuts) == 2 and lengths[0] == pytest.approx(lengths[1], abs=0.012)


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
        code=4,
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
