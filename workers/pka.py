"""pKa values by PROPKA 3 (Olsson et al. 2011).

pka.py < FILE.pdb prints `chain number pKa` for each titratable side chain.
"""

import io
import logging
import sys

import propka.run

SIDE_CHAINS = {"ASP", "GLU", "HIS", "CYS", "TYR", "LYS"}


def main() -> None:
    logging.disable(logging.CRITICAL)
    protein = propka.run.single("input.pdb", stream=io.StringIO(sys.stdin.read()), write_pka=False)
    for group in protein.conformations["AVR"].groups:
        if group.residue_type in SIDE_CHAINS:
            print(group.atom.chain_id, group.atom.res_num, f"{group.pka_value:.2f}")


if __name__ == "__main__":
    main()
