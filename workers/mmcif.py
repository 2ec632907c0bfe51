"""Reads and edits the atom table of an mmCIF file, with gemmi.

The file comes on standard input.

mmcif.py read         prints the box, and a line for each atom, with COLUMNS between tabs
mmcif.py edit COLUMN  prints the file again. A line in front of the file has a word for each atom:
                      its new value in that column, or "drop" to leave it out.
"""

import io
import sys

from gemmi import cif

ATOMS = "_atom_site."
ELLIPSOIDS = "_atom_site_anisotrop."
# The first that the file has is taken. The authors' names are those of the entry's PDB file.
COLUMNS = [
    ("pdbx_PDB_model_num",),
    ("label_asym_id",),
    ("group_PDB",),
    ("type_symbol",),
    ("auth_atom_id", "label_atom_id"),
    ("label_alt_id",),
    ("auth_comp_id", "label_comp_id"),
    ("auth_asym_id", "label_asym_id"),
    ("auth_seq_id", "label_seq_id"),
    ("pdbx_PDB_ins_code",),
    ("Cartn_x",),
    ("Cartn_y",),
    ("Cartn_z",),
    ("occupancy",),
    ("B_iso_or_equiv",),
]
CELL = ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"]
SPACE_GROUPS = ["_symmetry.space_group_name_H-M", "_space_group.name_H-M_alt"]
Table = dict[str, list[str]]


def table_of(block: cif.Block, category: str) -> Table:
    return dict(block.get_mmcif_category(category, raw=True))


def key_of(table: Table, *names: str) -> str:
    """Tags have no letter case. Without any of the names, the result is the first."""
    keys = {key.lower(): key for key in table}
    return next((keys[name.lower()] for name in names if name.lower() in keys), names[0])


def print_atoms(table: Table) -> None:
    blank = ["?"] * len(table[key_of(table, "Cartn_x")])
    columns = [table.get(key_of(table, *names), blank) for names in COLUMNS]
    for row in zip(*columns, strict=True):
        print("\t".join(" ".join(cif.as_string(value).split()) for value in row))


def print_box(block: cif.Block) -> None:
    """A simulation's lengths and angles, or an empty line: a crystal's cell is no box."""
    groups = [cif.as_string(name) for tag in SPACE_GROUPS for name in block.find_values(tag)]
    symmetric = any(name.replace(" ", "").upper() not in ("", "P1") for name in groups)
    values = [block.find_value(f"_cell.{name}") or "?" for name in CELL]
    print("" if symmetric or block.find_values("_exptl.method") else " ".join(values))


def keep_rows(block: cif.Block, category: str, table: Table, kept: list[bool]) -> None:
    rows = [i for i, keep in enumerate(kept) if keep]
    columns = {key: [column[i] for i in rows] for key, column in table.items()}
    block.set_mmcif_category(category, columns, raw=True)


def edit_atoms(block: cif.Block, table: Table, column: str, values: list[str]) -> None:
    table[key_of(table, column)] = values
    keep_rows(block, ATOMS, table, [value != "drop" for value in values])
    ellipsoids = table_of(block, ELLIPSOIDS)
    if "drop" in values and ellipsoids:
        ids = dict(zip(table[key_of(table, "id")], values, strict=True))
        kept = [ids.get(atom) != "drop" for atom in ellipsoids[key_of(ellipsoids, "id")]]
        ellipsoids.pop(key_of(ellipsoids, "pdbx_label_alt_id"), None)
        keep_rows(block, ELLIPSOIDS, ellipsoids, kept)


def main(action: str, column: str = "") -> None:
    values = sys.stdin.buffer.readline().decode(errors="replace").split() if column else []
    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace").read()
    try:
        document = cif.read_string(text)
    except (ValueError, RuntimeError) as problem:
        sys.exit(" ".join(str(problem).replace("string:", "line ", 1).split()))
    block = next((block for block in document if block.find_values(ATOMS + "Cartn_x")), None)
    if block is None:
        sys.exit("it has no _atom_site.Cartn_x, so it is no macromolecular (mmCIF) file")
    if action == "read":
        print_box(block)
        print_atoms(table_of(block, ATOMS))
    else:
        edit_atoms(block, table_of(block, ATOMS), column, values)
        print(document.as_string(), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
