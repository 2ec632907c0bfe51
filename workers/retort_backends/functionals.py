"""Checks a functional's name before any SCF is spent on it."""

from typing import Any

from pyscf import dft
from pyscf.dft import libxc
from pyscf.scf.dispersion import parse_dft

from .wire import Refusal

SPELLING = "write --func-basis with PySCF's names, such as b3lyp/def2-svp"
WITH_DISPERSION = "choose one whose dispersion PySCF has, such as wb97x-d3bj, wb97m-v or b3lyp-d3bj"
# Libxc names the parts of such functionals that depend on the density, and PySCF adds no more.
FITTED_WITH_DISPERSION = {
    code for name, code in libxc.XC_CODES.items() if name.endswith(("_D", "_D3", "_3C"))
}


def check_functional(name: str, mol: Any) -> None:
    """`mol` may have any geometry."""
    try:
        density_part, _, dispersion = parse_dft(name)
        codes = {code for code, _ in libxc.parse_xc(density_part)[1]}
    except (KeyError, ValueError, NotImplementedError) as problem:
        raise Refusal(f"PySCF has no functional {name} ({problem})", SPELLING, "usage") from problem
    if codes & FITTED_WITH_DISPERSION and not dispersion:
        message = f"PySCF would compute {name} without the dispersion term that belongs to it"
        raise Refusal(message, WITH_DISPERSION, "usage")
    try:
        dft.KS(mol, xc=name).get_dispersion()
    except (ValueError, RuntimeError, NotImplementedError) as problem:
        message = f"PySCF has no such dispersion term as in {name} ({problem})"
        raise Refusal(message, WITH_DISPERSION, "usage") from problem
