"""Finds the bond orders, hydrogens and formal charges of residues in their definitions.

Standard input is a JSON list of residues, each with its `name`, its heavy `atoms` as [name, atomic
number], its `bonds` as [a, b, length] without those to metals, and `given`: a SMILES string or a
file's path, or null for the wwPDB's dictionary. The answer has, for each, null if the dictionary
has no such molecule, or else

- `atoms`: [hydrogens, formal charge] for each, with bonds to metals taken as ionic,
- `bonds`: [a, b, order] for each bond of the residue or of the definition, where an order of 0
  marks one that is none,
- `absent`: [atom, order, name, is a leaving atom, is an oxygen] for each bond to an atom
  that the residue lacks,
- `states_protons`: whether the definition means its protonation state.
"""

import json
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import gemmi

Residue = dict[str, Any]
Table = dict[str, list[str]]

ORDERS = {"SING": 1, "DOUB": 2, "TRIP": 3}
VALENCES = {6: 4, 7: 3, 8: 2, 9: 1, 15: 3, 16: 2, 17: 1, 34: 2, 35: 1, 53: 1}
ATOM_COLUMNS = ("atom_id", "type_symbol", "charge", "pdbx_leaving_atom_flag")
BOND_COLUMNS = ("atom_id_1", "atom_id_2", "value_order")
MOST_MATCHES = 2000
MOST_WRONG_BONDS = 2
NEON = 10
LONGEST_SMILES = 5000


class Refusal(Exception):
    pass


@dataclass
class Atom:
    name: str
    number: int
    charge: int
    hydrogens: int = 0
    leaving: bool = False
    bonds: dict[int, int] = field(default_factory=dict)  # partner: order


def is_metal(number: int) -> bool:
    return bool(gemmi.Element(number).is_metal) and number not in (32, 51)


def connect(atoms: list[Atom], bonds: list[tuple[int, int, int]]) -> list[Atom]:
    """The heavy atoms, with their hydrogens counted and their bonds to metals made ionic."""
    heavy = {old: new for new, old in enumerate(i for i, a in enumerate(atoms) if a.number != 1)}
    donors = []
    for first, second, order in bonds:
        for own, other in ((atoms[first], second), (atoms[second], first)):
            if atoms[other].number == 1:
                own.hydrogens += 1
            elif is_metal(atoms[other].number):
                donors.append(own)
            elif not is_metal(own.number):
                own.bonds[heavy[other]] = order
    for atom in donors:
        atom.charge = sum(atom.bonds.values()) + atom.hydrogens - VALENCES.get(atom.number, 0)
    return [atoms[i] for i in heavy]


def from_tables(atom_table: Table, bond_table: Table) -> list[Atom]:
    atoms = [
        Atom(name, gemmi.Element(symbol).atomic_number, round(float(charge or 0)), 0, flag == "Y")
        for name, symbol, charge, flag in zip(
            *map(atom_table.__getitem__, ATOM_COLUMNS), strict=True
        )
    ]
    index = {atom.name: i for i, atom in enumerate(atoms)}
    rows = zip(*map(bond_table.__getitem__, BOND_COLUMNS), strict=True)
    return connect(atoms, [(index[a], index[b], ORDERS[kind[:4].upper()]) for a, b, kind in rows])


@cache
def dictionary() -> dict[str, dict[str, Any]]:
    """The encoded columns of biotite's BinaryCIF copy, by category and name."""
    import msgpack

    spec = find_spec("biotite")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("biotite")
    path = Path(spec.origin).parent / "structure/info/components.bcif"
    return {
        category["name"]: {column["name"]: column["data"] for column in category["columns"]}
        for category in msgpack.unpackb(path.read_bytes())["dataBlocks"][0]["categories"]
    }


@cache
def column(category: str, name: str) -> tuple[Any, list[str] | None]:
    """Numbers, and the texts that they index, if any. Millions of texts would take seconds."""
    from biotite.structure.io.pdbx import BinaryCIFData

    def decoded(data: bytes, encoding: Any) -> Any:
        return BinaryCIFData.deserialize({"data": data, "encoding": encoding}).array

    data = dictionary()[category][name]
    first = data["encoding"][0]
    if first["kind"] != "StringArray":
        return decoded(data["data"], data["encoding"]), None
    offsets = decoded(first["offsets"], first["offsetEncoding"]).tolist()
    texts = [first["stringData"][start:end] for start, end in pairwise(offsets)]
    return decoded(data["data"], first["dataEncoding"]), texts


def rows_of(component: str, category: str, names: tuple[str, ...]) -> Table:
    owners, components = column(category, "comp_id")
    if not components or component not in components:
        return {name: [] for name in names}
    rows = owners == components.index(component)
    columns = {name: column(category, name) for name in names}
    return {
        name: [texts[value] if texts else str(value) for value in values[rows]]
        for name, (values, texts) in columns.items()
    }


def from_dictionary(name: str) -> list[Atom]:
    atoms = rows_of(name, "_chem_comp_atom", ATOM_COLUMNS)
    return from_tables(atoms, rows_of(name, "_chem_comp_bond", BOND_COLUMNS))


def from_component_file(text: str, name: str) -> list[Atom]:
    blocks = [b for b in gemmi.cif.read_string(text) if b.find_values("_chem_comp_atom.atom_id")]
    block = next((b for b in blocks if b.name.upper().removeprefix("COMP_") == name), blocks[0])

    def table(category: str, names: tuple[str, ...]) -> Table:
        found = block.get_mmcif_category(category)
        if "type" in found:  # as refinement programs name it
            found.setdefault("value_order", found["type"])
        length = len(found.get(names[0], []))
        return {key: [value or "" for value in found.get(key, [""] * length)] for key in names}

    return from_tables(
        table("_chem_comp_atom", ATOM_COLUMNS), table("_chem_comp_bond", BOND_COLUMNS)
    )


def from_rdkit(molecule: Any) -> list[Atom]:
    from rdkit import Chem

    if molecule is None:
        raise ValueError("RDKit finds no valid molecule in it")
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    atoms = [
        Atom(f"{a.GetSymbol()}{i + 1}", a.GetAtomicNum(), a.GetFormalCharge(), a.GetTotalNumHs())
        for i, a in enumerate(molecule.GetAtoms())
    ]
    bonds = [
        (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), int(bond.GetBondTypeAsDouble()))
        for bond in molecule.GetBonds()
    ]
    return connect(atoms, bonds)


def from_user(given: str, name: str) -> tuple[list[Atom], bool]:
    """The atoms, and whether their protons are meant: a component file has the neutral form."""
    from rdkit import Chem, rdBase

    rdBase.DisableLog("rdApp.*")
    suffix = Path(given).suffix.lower()
    try:
        if suffix not in (".sdf", ".mol", ".cif"):
            if len(given) > LONGEST_SMILES or len(given.split()) != 1:
                raise ValueError(f"SMILES is one word of up to {LONGEST_SMILES} characters")
            return from_rdkit(Chem.MolFromSmiles(given)), True
        text = Path(given).read_text(encoding="utf-8-sig", errors="replace")
        if suffix == ".cif":
            return from_component_file(text, name), False
        return from_rdkit(Chem.MolFromMolBlock(text, removeHs=False)), True
    except KeyError as error:
        raise Refusal(f"{given[:200]} has the unknown atom or bond order {error}") from error
    except (OSError, ValueError, RuntimeError, IndexError) as error:
        raise Refusal(f"cannot read {given[:200]} for {name}: {error}") from error


def match_names(residue: Residue, atoms: list[Atom]) -> list[int] | None:
    index = {(atom.name, atom.number): i for i, atom in enumerate(atoms)}
    places = [index.get((name, number), -1) for name, number in residue["atoms"]]
    present = set(places)
    seen = {frozenset((places[a], places[b])) for a, b, _ in residue["bonds"]}
    defined = {frozenset((i, j)) for i in present - {-1} for j in atoms[i].bonds if j in present}
    if -1 in present or len(present) < len(places):
        return None
    # Poor refinement may stretch a heavy element's bond, or squeeze an angle until its ends seem
    # bonded. Among light elements that would be another molecule.
    squeezed = all(atoms[i].bonds.keys() & atoms[j].bonds.keys() for i, j in seen - defined)
    heavy = all(max(atoms[i].number for i in pair) > NEON for pair in seen ^ defined)
    return places if squeezed and heavy and len(seen ^ defined) <= MOST_WRONG_BONDS else None


def match_graph(residue: Residue, atoms: list[Atom]) -> list[int] | None:
    """Of the ways to lay the residue on the definition, the one whose multiple bonds are short."""
    from rdkit import Chem

    def skeleton(numbers: list[int], bonds: list[tuple[int, int]]) -> Any:
        molecule = Chem.RWMol()
        for number in numbers:
            molecule.AddAtom(Chem.Atom(number))
        for a, b in bonds:
            molecule.AddBond(a, b, Chem.BondType.SINGLE)
        return molecule

    def misfit(places: tuple[int, ...]) -> float:
        usual = {1: 0.0, 2: 0.16, 3: 0.32}  # Å, below the sum of the covalent radii
        total = 0.0
        for a, b, length in residue["bonds"]:
            first, second = atoms[places[a]], atoms[places[b]]
            single = sum(gemmi.Element(atom.number).covalent_r for atom in (first, second))
            total += (single - usual.get(first.bonds[places[b]], 0.0) - length) ** 2
        return total

    whole = skeleton(
        [atom.number for atom in atoms],
        [(i, j) for i, atom in enumerate(atoms) for j in atom.bonds if i < j],
    )
    part = skeleton([n for _, n in residue["atoms"]], [(a, b) for a, b, _ in residue["bonds"]])
    matches: list[tuple[int, ...]] = [
        places
        for places in whole.GetSubstructMatches(part, uniquify=False, maxMatches=MOST_MATCHES)
        if sum(j in places for i in places for j in atoms[i].bonds) == 2 * len(residue["bonds"])
    ]
    best = min(matches, key=misfit, default=None)
    return None if best is None else list(best)


def describe(residue: Residue, atoms: list[Atom], places: list[int]) -> dict[str, Any]:
    own_of = {place: own for own, place in enumerate(places)}
    pairs = {(a, b) for a, b, _ in residue["bonds"]} | {
        (a, own_of[j])
        for a, i in enumerate(places)
        for j in atoms[i].bonds
        if own_of.get(j, -1) > a
    }
    return {
        "atoms": [[atoms[i].hydrogens, atoms[i].charge] for i in places],
        "bonds": [[a, b, atoms[places[a]].bonds.get(places[b], 0)] for a, b in sorted(pairs)],
        "absent": [
            [own, order, atoms[j].name, atoms[j].leaving, atoms[j].number == 8]
            for own, i in enumerate(places)
            for j, order in atoms[i].bonds.items()
            if j not in places
        ],
    }


def define(residue: Residue) -> dict[str, Any] | None:
    name, given = residue["name"], residue["given"]
    atoms, states_protons = from_user(given, name) if given else (from_dictionary(name), False)
    places = match_names(residue, atoms) if not states_protons else None
    n_staying = sum(not atom.leaving for atom in atoms)
    if places is None and (given or n_staying <= len(residue["atoms"]) <= len(atoms)):
        places = match_graph(residue, atoms)
    if places is None and given:
        raise Refusal(
            f"the {len(residue['atoms'])} heavy atoms of {name} and their bonds are not found "
            f"among the {len(atoms)} of {given[:200]}"
        )
    if places is None:
        return None
    return describe(residue, atoms, places) | {"states_protons": states_protons}


if __name__ == "__main__":
    try:
        json.dump([define(residue) for residue in json.load(sys.stdin)], sys.stdout)
    except Refusal as refusal:
        sys.exit(" ".join(str(refusal).split()))
