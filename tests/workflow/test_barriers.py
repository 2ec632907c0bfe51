"""With default settings, a barrier that is called verified can be trusted."""

from pathlib import Path

import numpy as np
import pytest
from amber import chloride_substitution, leap, numbers
from molecules import SHAPES, molecule, read_json, relaxed
from sampling import KT
from support import (
    KCAL,
    b_factors,
    mlmm,
    refusal,
    summary_of,
    write_xyz,
    xyz_positions,
)

FORCE_FIELD = "source leaprc.protein.ff19SB\nsource leaprc.water.tip3p\n"


def pipeline(*words, out="out", code=0):
    mlmm("all", "-o", out, *words, code=code)
    return read_json(out, "summary.json")


def checks(summary):
    return {check["name"]: check["passed"] for check in summary["checks"]}


@pytest.fixture
def substitution():
    return chloride_substitution("ACE MET NME")


@pytest.mark.once
def test_a_reaction_with_cut_bonds_and_a_moving_charge_from_end_to_end(substitution):
    done = mlmm("all", "-i", "layered.pdb", *substitution, "--tsopt", "--thermo", "-o", "out")
    summary = read_json("out/summary.json")
    (step,) = summary["post_segments"]
    assert (summary["status"], summary["embedding"]) == ("success", "electrostatic")
    assert summary["n_link_atoms"] == 1 and step["basin"]["status"] == "holds"
    assert checks(summary)["seg_01 basin"] and checks(summary)["seg_01 electrons"]
    lengths = {bond["change"]: bond["angstrom"] for bond in step["reacting_distances"]}
    assert lengths["breaks"]["R"] == pytest.approx(lengths["forms"]["P"], abs=0.05)
    assert [lengths[change]["TS"] for change in lengths] == pytest.approx([2.3, 2.3], abs=0.25)
    free = step["gibbs_mlip"]
    assert free["barrier_kcal"] == pytest.approx(
        free["activation_enthalpy_kcal"] - 298.15 * free["activation_entropy_cal_per_mol_k"] / 1000
    )
    warnings = [line for line in done.stderr.splitlines() if "within three bonds" in line]
    assert 0 < len(warnings) == len(set(warnings))
    assert len(warnings) == sum("within three bonds" in line for line in summary["warnings"])

    # Another command on the model has the same surface.
    states = [f"out/segments/seg_01/{name}.xyz" for name in ("reactant", "ts")]
    model = ["--ref-pdb", "layered.pdb", *substitution[:4]]
    ends = [summary_of("sp", "-i", path, *model, out="sp")["energy_au"] for path in states]
    assert (ends[1] - ends[0]) * KCAL == pytest.approx(step["mlip"]["barrier_kcal"], abs=1e-4)

    # A scan of its own from that reactant passes no lower.
    targets = [(*bond["atoms"], bond["angstrom"]["TS"]) for bond in step["reacting_distances"]]
    summary_of("scan", "-i", states[0], *model, "-s", str(targets), out="up")
    again = summary_of("tsopt", "-i", "up/stage_01/result.xyz", *model, "--skip-final-freq")
    assert (again["energy_hartree"] - ends[1]) * KCAL > -1


@pytest.mark.once
def test_without_a_search_the_barrier_of_the_path_is_tested_too(substitution):
    summary = pipeline("-i", "layered.pdb", *substitution)
    (step,) = summary["post_segments"]
    assert checks(summary)["seg_01 basin"] and "--tsopt would verify" in summary["verdict"]
    assert summary["rate_limiting_step"]["barrier_kcal"] == step["mlip"]["barrier_kcal"]
    shift = step["mlip"]["barrier_kcal"] - step["mep_barrier_kcal"]
    assert (abs(shift) > 1) == step["basin"]["rearranged"]


def test_electrons_that_leak_fail_the_verdict_and_the_hint_mends_that():
    """In vacuum, an electron goes from a carboxylate to an ammonium ion that is far away."""
    parts = "k = sequence {ACE LYS NME}\nd = sequence {ACE ASP NME}\ntranslate d {0 0 9}\n"
    built = leap(FORCE_FIELD + parts + "s = combine {k d}\nsolvateshell s TIP3PBOX 5")
    lys, asp = numbers(built.parm, "LYS"), numbers(built.parm, "ASP")
    region = f"{lys['CE']}-{lys['HZ3']},{asp['CB']}-{asp['OD2']}"
    words = ["-i", built.pdb, "--parm", built.parm, "-q", 0, "--model-indices", region]
    words += ["--movable-cutoff", 2.8, "-s", f"[({lys['CE']},{lys['NZ']},1.6)]"]
    mechanical = pipeline(*words, "--no-embedcharge", out="mechanical", code=4)
    assert not checks(mechanical)["electrons"] and "they leak" in mechanical["verdict"]
    assert "leave out --no-embedcharge" in mechanical["hint"]
    assert checks(pipeline(*words, code=4))["electrons"]


def test_from_a_transition_state_alone_both_barriers_are_given():
    summary = pipeline("-i", molecule("hcn_top"), "-q", 0, "--tsopt")
    levels = summary["post_segments"][0]["mlip"]
    reactant, top, product = levels["energies_kcal"]
    assert levels["reverse_barrier_kcal"] == pytest.approx(top - product)
    assert f"{top - reactant:.1f} kcal/mol from the higher end" in summary["verdict"]
    assert f"{top - product:.1f} from the lower" in summary["verdict"]
    assert "Reacting distances" in Path("out/summary.log").read_text()


def test_an_intermediate_that_lies_uphill_adds_to_the_barrier():
    """Two molecules of HCN, held far apart, isomerise in turn."""
    shapes = {name: xyz_positions(relaxed(name, "opt")) for name in ("hcn", "hnc")}
    pairs = [("hcn", "hcn"), ("hnc", "hcn"), ("hnc", "hnc")]
    inputs = [
        write_xyz(f"{a}_{b}.xyz", "CNH" * 2, [*shapes[a], *(shapes[b] + [0, 0, 12])])
        for a, b in pairs
    ]
    summary = pipeline("-i", *inputs, "-q", 0, "--max-nodes", 6, "--freeze-atoms", "1,2,4,5")
    first, second = summary["segments"]
    assert first["delta_kcal"] > 15 and summary["rate_limiting_step"]["segment"] == 2
    assert summary["rate_limiting_step"]["barrier_kcal"] == pytest.approx(
        first["delta_kcal"] + second["barrier_kcal"], abs=1e-3
    )


def test_the_contacts_of_an_ion_are_not_bonds():
    """The water starts too far from the magnesium, and with a hydrogen too near."""
    x = [(0, 0, 0), (2.7, 0, 0), (1.8, 0.3, 0), (3.1, 0.85, 0.1)]
    summary = summary_of("opt", "-i", write_xyz("x.xyz", ["Mg", *"OHH"], x), "-q", 2)
    assert np.linalg.norm(np.diff(xyz_positions("out/final_geometry.xyz")[:2], axis=0)) < 2.2
    assert not [warning for warning in summary["warnings"] if "a bond" in warning]


def test_a_tool_gives_the_hint_of_a_search_that_did_not_converge(serve, water):
    reply = serve().call("optimize_geometry", input_pdb=str(water), charge=0, max_cycles=1)
    assert (reply["exit_code"], reply["summary"]["status"]) == (4, "not_converged")
    assert reply["hint"] == reply["summary"]["hint"] and "--max-cycles" in reply["hint"]


def test_a_search_that_goes_round_in_circles_is_noticed(water):
    """This calculator's force only ever changes its sign, and its energy says nothing."""
    Path("cusp.py").write_text("""
import numpy as np
from ase.calculators.calculator import Calculator

class Cusp(Calculator):
    implemented_properties = ("energy", "forces")

    def calculate(self, atoms, *_):
        x = atoms.positions
        pull = np.sign(np.linalg.norm(x[1] - x[0]) - 1) * (x[0] - x[1])
        self.results = {"energy": 0.0, "forces": np.array([-pull, pull, 0 * pull])}

def get_calculator(charge, spin):
    return Cusp()
""")
    summary = summary_of("opt", "-i", water, "-q", 0, "--calc-file", "cusp.py", code=4)
    assert summary["status"] == "stalled" and summary["n_opt_cycles"] <= 30


@pytest.mark.once
def test_refined_states_are_stationary_among_charges_and_with_a_cut_bond(substitution):
    summary = pipeline("-i", "layered.pdb", *substitution, "--refine", "gfn1")
    refined = summary["post_segments"][0]["refined"]
    model = [*substitution[:4], "-b", "gfn1", "--ref-pdb", "layered.pdb"]
    movable = b_factors("layered.pdb") < 15
    for name, energy in zip(("reactant", "ts", "product"), refined["energies_au"], strict=True):
        path = f"out/segments/seg_01/refined/{name}.xyz"
        found = summary_of("sp", "-i", path, *model, out=name)["energy_au"]
        assert found == pytest.approx(energy, abs=1e-6)
        assert abs(np.load(f"{name}/forces.npy")[movable]).max() < 3e-4
    assert refined["n_gradient_calls"] <= 50


@pytest.mark.once
def test_conformers_from_dynamics_are_verified_and_averaged(substitution):
    words = [
        "-i",
        "layered.pdb",
        *substitution,
        "--conformers",
        3,
        "--conformer-time-ps",
        0.6,
        "--movable-cutoff",
        5.5,
    ]
    mlmm("all", "-o", "out", *words, env={"OMP_NUM_THREADS": "2"})
    summary = read_json("out/summary.json")
    ensemble = summary["ensemble"]
    barriers = np.array(ensemble["barriers_kcal"])
    assert ensemble["n_failed"] == 3 - len(barriers) < 2 and np.ptp(barriers) > 0.01
    assert barriers[0] == summary["rate_limiting_step"]["barrier_kcal"]
    assert ensemble["mean_kcal"] == pytest.approx(barriers.mean())
    assert ensemble["standard_error_kcal"] == pytest.approx(
        barriers.std(ddof=1) / len(barriers) ** 0.5
    )
    assert ensemble["exponential_average_kcal"] == pytest.approx(
        -KT * np.log(np.mean(np.exp(-barriers / KT)))
    )
    assert f"{barriers.mean():.1f} ± " in summary["verdict"]
    last = [each for each in ensemble["conformers"] if each["status"] == "success"][-1]
    reactant, ts = (
        summary_of(
            "sp",
            "-i",
            f"out/{last['directory']}/{state}.xyz",
            "--ref-pdb",
            "layered.pdb",
            *substitution[:4],
            out=state,
        )["energy_au"]
        for state in ("reactant", "ts")
    )
    assert (ts - reactant) * KCAL == pytest.approx(last["barrier_kcal"], abs=0.01)
    assert not list(Path("out/checkpoint").glob(".conformer*"))
    assert pipeline(*words, "--resume")["ensemble"] == ensemble


def test_conformers_are_the_frames_of_a_trajectory_and_one_that_fails_is_shown():
    shapes = [SHAPES[name][1] for name in ("hnc", "hcn", "hnc", "hnc")]
    frames = [
        Path(
            write_xyz("f.xyz", "CNH", np.add(x, [(0, 0, 0), (0, 0, 0), (0, 0.1 + 0.05 * i, 0)]))
        ).read_text()
        for i, x in enumerate(shapes)
    ]
    Path("frames.xyz").write_text("".join(frames))
    words = [
        "-i",
        "frames.xyz",
        "-q",
        0,
        "-s",
        "[('angle',1,2,3,5)]",
        "--scan-max-angle-step-size",
        20,
        "--conformers",
    ]
    for task in (1, 2):
        mlmm("all", "-o", "out", *words, 4, "--share", f"{task}/2")
    summary = pipeline(*words, 4, "--merge")
    ensemble = summary["ensemble"]
    assert [each["status"] for each in ensemble["conformers"]] == [
        "success",
        "failed",
        "success",
        "success",
    ]
    assert "other bonds" in ensemble["conformers"][1]["problem"] and ensemble["n_failed"] == 1
    assert ensemble["source"] == "trajectory" and np.ptp(ensemble["barriers_kcal"]) < 0.01
    assert summary["merged"]["n_tasks"] == 2
    assert "only 4 frames" in refusal("all", *words, 5, code=2)


def test_every_conformer_is_refined():
    words = ["-i", relaxed("hnc"), relaxed("hcn"), "-q", 0, "--max-nodes", 6, "--refine", "gfn1"]
    summary = pipeline(*words, "--conformers", 2, "--conformer-time-ps", 0.1)
    (step,) = summary["post_segments"]
    refined = step["refined"]["barrier_kcal"]
    assert abs(refined - step["mlip"]["barrier_kcal"]) > 1
    barriers = [each["barrier_kcal"] for each in summary["ensemble"]["conformers"]]
    assert barriers == pytest.approx([refined] * 2, abs=0.1)
    points = Path(summary["upper_level"]["training_dir"])
    own, first = (len(list(path.glob("point-*"))) for path in (points / "conformer_2", points))
    assert (
        own < first == summary["upper_level"]["n_gradient_calls"] - own
    )  # it starts from the first one's


def test_conformers_in_one_minimum_give_no_error():
    words = ["-i", relaxed("hcn_top", "tsopt"), "-q", 0, "--conformers", 3]
    summary = pipeline(*words, "--conformer-time-ps", 0.1)
    ensemble = summary["ensemble"]
    assert (len(ensemble["barriers_kcal"]), ensemble["n_failed"]) == (1, 0)
    assert ensemble["standard_error_kcal"] is None
    assert "from the higher end (with no error" in summary["verdict"]
    assert "C1" in read_json("out/model.json")["guessed_direction"]


@pytest.mark.once
def test_a_conformer_that_lacks_gradients_is_continued(substitution):
    words = ["-i", "layered.pdb", *substitution, "--refine", "gfn1"]
    pipeline(*words)
    words += ["--conformers", 2, "--conformer-time-ps", 0.6]
    short = pipeline(*words, "--refine-max-gradients", 0, code=4)
    assert "budget of gradients ended in 1 of 2" in short["verdict"]
    assert pipeline(*words)["ensemble"]["n_failed"] == 0
