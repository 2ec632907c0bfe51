"""The symmetry operators that complete an entry's biological assemblies, as gemmi reads them.

`assembly.py pdb` takes the entry's REMARK 350 records on standard input, and `assembly.py cif` a
whole mmCIF file. It prints a JSON list with an item for each operator that moves anything: the
`chains` that it copies, the chains of its whole `assembly`, and its 3 x 4 `matrix` in Å. An
assembly that shares a chain with an earlier one is an alternative to it, and is left out.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import gemmi


def read(kind: str, text: str) -> gemmi.Structure:
    if kind == "cif":
        return gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
    return gemmi.read_pdb_string(text)


def operators(structure: gemmi.Structure) -> Iterator[dict[str, Any]]:
    residues = ((chain, residue) for model in structure for chain in model for residue in chain)
    chain_of = {residue.subchain: chain.name for chain, residue in residues}
    taken: set[str] = set()
    for assembly in structure.assemblies:
        copied = [
            {*generator.chains, *(chain_of[s] for s in generator.subchains if s in chain_of)}
            for generator in assembly.generators
        ]
        members = set().union(*copied)
        if members & taken:
            continue
        taken |= members
        for generator, chains in zip(assembly.generators, copied, strict=True):
            for operator in generator.operators:
                transform = operator.transform
                rows = zip(transform.mat.tolist(), transform.vec.tolist(), strict=True)
                if not transform.is_identity():
                    yield {
                        "chains": sorted(chains),
                        "assembly": sorted(members),
                        "matrix": [value for row, shift in rows for value in (*row, shift)],
                    }


if __name__ == "__main__":
    try:
        json.dump(list(operators(read(sys.argv[1], sys.stdin.read()))), sys.stdout)
    except (ValueError, RuntimeError, IndexError) as problem:
        sys.exit(" ".join(str(problem).split()))
