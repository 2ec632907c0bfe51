"""The effective core potentials (ECPs) that belong to a basis.

PySCF adds none by itself, and a valence basis without its ECP converges to nonsense.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import gto

from .wire import Header, Refusal

HINT = "choose a basis whose core potentials PySCF has, such as def2-svp, or an all-electron one"

# The families that keep their ECPs under another name. Names are as PySCF compares them.
FAMILIES = {
    r"(ccecp(?:he|reg|28|36)?)(?:aug)?ccpv.z": r"\1",
    r"bfdv.z": "bfd",
    r"(?:aug)?ccp(?:wc)?v.zpp": "ccpvdzpp",
    r".*def2.*": "def2svp",
    r"qavgvszps": "ecpqvszp",
}
# Those made for potentials that cannot be told from the name, or that PySCF lacks.
REFUSED = {
    r".*gth.*": "GTH pseudopotentials, which differ by functional and valence",
    r".*ppnr": "non-relativistic core potentials, which PySCF lacks",
}
# All-electron bases reach 0.9 of a bare nucleus's 1s energy. Valence bases reach up to 0.7, and so
# do those for the heaviest elements that are contracted for a relativistic Hamiltonian.
CORE_SHARE = 0.85


def load(name: str, symbol: str) -> Any:
    try:
        return gto.basis.load_ecp(name, symbol)
    except (RuntimeError, OSError, TypeError):  # its ways to say that a basis has none
        return None


def sources_of(basis: str) -> list[str]:
    """Where to look. PySCF's `unc` in front and `@3s2p` behind only change the contraction."""
    whole = re.sub(r"^unc|@.*", "", basis, flags=re.IGNORECASE)
    if Path(whole).is_file():
        return [whole]
    name = re.sub(r"[-_ ]", "", whole.lower())
    for pattern, needed in REFUSED.items():
        if re.fullmatch(pattern, name):
            raise Refusal(f"the basis {basis} is made for {needed}", HINT, "usage")
    matches = ((re.fullmatch(pattern, name), source) for pattern, source in FAMILIES.items())
    return [whole.lstrip("-_"), *(match.expand(source) for match, source in matches if match)]


def core_share(basis: str, symbol: str) -> float:
    """The lowest level of one electron about the bare nucleus, over the exact -Z²/2."""
    charge = gto.charge(symbol)
    shells = [shell for shell in gto.format_basis({symbol: basis})[symbol] if shell[0] == 0]
    ion = gto.M(atom=[(symbol, (0, 0, 0))], basis={symbol: shells}, spin=charge % 2, verbose=0)
    sizes, vectors = np.linalg.eigh(ion.intor("int1e_ovlp"))
    independent = vectors[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])
    hamiltonian = independent.T @ (ion.intor("int1e_kin") + ion.intor("int1e_nuc")) @ independent
    return float(np.linalg.eigvalsh(hamiltonian)[0] / (-(charge**2) / 2))


def core_potentials(basis: str, symbols: set[str]) -> Header:
    """By element. One that gets none must have functions for its core."""
    sources = sources_of(basis)
    found = {}
    for symbol in sorted(symbols):
        if ecp := next(filter(None, (load(source, symbol) for source in sources)), None):
            found[symbol] = ecp
        elif core_share(basis, symbol) < CORE_SHARE:
            message = f"the basis {basis} does not describe the core of {symbol}, and has no ECP"
            raise Refusal(message, HINT, "usage")
    return found
