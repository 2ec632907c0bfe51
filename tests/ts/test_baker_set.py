"""The 15 transition states of Baker and Chan (J. Comput. Chem. 17, 888, 1996), with GFN2-xTB."""

from pathlib import Path

import numpy as np
import pytest
from molecules import read_json, symbols_of
from oracles import xtb_reference
from support import DATA, needs_shared, summary_of, xyz_positions

# Hartree, from `xtb --hess --acc 0.01` (6.7.1) at the geometries that Retort 0.1.0 found. There xtb
# has a gradient norm below 6e-4 and one imaginary frequency. The paper's energies are HF/3-21G.
ENERGIES = {
    "01_hcn": -5.387374,
    "03_h2co": -7.059266,
    "04_ch3o": -7.573819,
    "06_bicyclobutane": -11.459307,
    "08_formyloxyethyl": -16.999517,
    "09_parentdieslalder": -17.812259,
    "10_tetrazine": -16.894294,
    "12_ethane_h2_abstraction": -7.148432,
    "14_vinyl_alcohol": -10.249402,
    "16_h2po4_anion": -20.133549,
    "17_claisen": -18.743942,
    "19_hnccs": -10.743165,
    "21_acrolein_rot": -12.454384,
    "23_hcn_h2": -6.403456,
    "25_hcnh2": -6.378171,
}
UNSOLVED_BY_SELLA = {"01_hcn", "16_h2po4_anion", "19_hnccs"}
SELLA_GRADIENTS = 268  # for the other 12


def xtb_analysis(path, charge, multiplicity):
    """The xtb program's energy, largest force and imaginary wavenumbers."""
    options = ["--chrg", str(charge), "--uhf", str(multiplicity - 1)]
    geometry = symbols_of(path), xyz_positions(path)
    Path("gradient").unlink(missing_ok=True)  # xtb would append to it
    energy = xtb_reference(*geometry, *options, "--grad", "--norestart")
    gradient = np.loadtxt("gradient", skiprows=2 + len(geometry[0]), comments="$")
    xtb_reference(*geometry, *options, "--hess", "--norestart")
    modes = [line.split() for line in Path("vibspectrum").read_text().splitlines()]
    wavenumbers = [float(mode[-3]) for mode in modes if mode[0].isdigit()]
    return energy, np.abs(gradient).max(), [value for value in wavenumbers if value < -5]


@needs_shared
@pytest.mark.once
def test_every_transition_state_is_found():
    cases = {Path(case["file"]).stem: case for case in read_json(DATA, "baker_ts/index.json")}
    assert cases.keys() == ENERGIES.keys()
    gradients = 0
    for name, case in cases.items():
        charge, multiplicity = case["charge"], case["multiplicity"]
        words = ["-i", DATA / "baker_ts" / case["file"], "-q", charge, "-m", multiplicity]
        words += ["--no-spin-polarisation"] * (multiplicity > 1)  # as in the xtb program
        summary = summary_of("tsopt", *words, "--thresh", "gau", "--max-cycles", 200)
        assert summary["status"] == "converged", name
        assert summary["energy_hartree"] == pytest.approx(ENERGIES[name], abs=1e-5), name
        energy, force, imaginary = xtb_analysis("out/final_geometry.xyz", charge, multiplicity)
        assert energy == pytest.approx(summary["energy_hartree"], abs=1e-7), name
        assert force < 4.6e-4, name
        assert imaginary == pytest.approx(summary["imaginary_frequencies_cm"], abs=3), name
        if name not in UNSOLVED_BY_SELLA:
            gradients += summary["n_gradient_calls"] - summary["n_hessian_gradient_calls"]
    assert gradients < SELLA_GRADIENTS
