"""A user's script. `make lint` gives it to mypy in strict mode, and test_commands.py runs it.

Strict mode reports an `ignore` that is not needed, so those lines prove that mistakes are caught.
"""

from pathlib import Path

import retort


def barrier(reactant: Path, product: Path) -> float:
    summary = retort.all([reactant, product], charge=0, tsopt=True, max_nodes=6, progress=print)
    assert all(check["passed"] for check in summary["checks"])
    return summary["post_segments"][0]["mlip"]["barrier_kcal"]


def largest_force(structure: Path) -> float:
    with retort.Calculator(structure, charge=0, backend="gfn1") as calculator:
        atoms = calculator.get_atoms()
        return float(abs(calculator.get_forces(atoms)).max())


def has_succeeded(reply: retort.SubcmdResultDict) -> bool:
    assert reply["schema_version"] == retort.MCP_SUBCMD_RESULT_SCHEMA_VERSION
    return reply["status"] == retort.MCP_SUBCMD_RESULT_STATUSES[0]


def entries(session: retort.RootSession) -> str | None:
    return session.python("h.GetEntries()")["value"]


def mistakes() -> str:
    retort.opt("a.xyz", chrage=0)  # type: ignore[call-arg]
    retort.opt("a.xyz", thresh="tight")  # type: ignore[arg-type]
    retort.Calculator("a.xyz", charge="0")  # type: ignore[arg-type]
    retort.sp("a.xyz")["energy"]  # type: ignore[typeddict-item]
    return retort.sp("a.xyz")["energy_au"]  # type: ignore[return-value]
