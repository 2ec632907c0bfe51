"""Raw PDB entries, each taken to a solvated minimum through MCP calls alone.

RETORT_BENCH_ENTRIES names a directory that holds them, as 1het.pdb or 1gbt.cif.
RETORT_BENCH_ONLY may list some of their names.
"""

import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mcp_client import Client, Json
from measure import BUILD

WORK = BUILD / "bench" / "entries"


@dataclass
class Entry:
    site: str
    model: str
    charge: int  # that the site's chemistry dictates
    drop: str = ""
    multiplicity: int = 1
    chains: str = "A"


ENTRIES = {
    "1gbt": Entry(
        "trypsin, an acyl-enzyme",
        "GBS, SER 195 sidechain, HIS 57 sidechain, ASP 102 sidechain",
        0,
        "SO4",
    ),
    "1sp9": Entry("HPPD: Fe(II), 2 His, Glu; chain gaps", "auto FE2", 1, multiplicity=5),
    "1xdn": Entry("an RNA ligase: Mg and ATP's phosphates", "auto MG", -2),
    "1het": Entry("alcohol dehydrogenase with NAD: Zn, 2 Cys, His", "auto ZN A:400", 0, "MRD"),
    "4cum": Entry(
        "NO synthase: Fe(III) haem with its propionates, Cys",
        "auto HEM atoms FE",
        -2,
        "WS7,ACT,GOL,ZN",
        6,
    ),
    "1lm6": Entry("deformylase: Fe(III), 2 His, a sulfonate", "auto FE", 2, "GOL", 6),
    "4ilv": Entry("a dioxygenase: Fe(III), 2 Tyr, 2 His", "auto FE", 1, "EDO", 6),
    "2fd8": Entry("AlkB: Fe(II), oxoglutarate, Asp, 2 His", "auto FE2", -1, multiplicity=5),
    "1rla": Entry("arginase: 2 Mn(II), 4 Asp, 2 His", "auto all MN", 0, multiplicity=11),
    "3shy": Entry("PDE5: Zn, Mg, 2 Asp, 2 His; a gap", "auto ZN, auto MG A:862", 2, "5FO"),
    "4gql": Entry("an elastase: Zn, 3 His, Asp", "auto ZN A:302", 1, "R47"),
    "1eve": Entry(
        "acetylcholinesterase: Ser, His, Glu",
        "SER 200 sidechain, HIS 440 sidechain, GLU 327 sidechain",
        -1,
        "NAG,E20",
    ),
}


def minimise(client: Client, name: str, path: Path, entry: Entry) -> Json:
    """The last reply, with the droplet's charge in it."""
    prefix = str(WORK / name)
    reply = client.call("inspect_structure", input_pdb=str(path))
    if reply["status"] == "ok":
        choice: Json = {"chains": entry.chains} | ({"drop": entry.drop} if entry.drop else {})
        reply = client.call(
            "prepare_amber_topology",
            input_pdb=str(path),
            output_prefix=prefix,
            add_h=True,
            **choice,
        )
    if reply["status"] == "ok":
        reply = client.call(
            "make_droplet",
            input_pdb=reply["summary"]["pdb"],
            parm7=f"{prefix}.parm7",
            model=entry.model,
            out_prefix=f"{prefix}_wet",
        )
    if reply["status"] != "ok":
        return reply
    wet = reply["summary"]
    return client.call(
        "optimize_geometry",
        input_pdb=wet["output_pdb"],
        parm7=wet["parm7"],
        charge=wet["qm_charge"],
        multiplicity=entry.multiplicity,
        out_dir=prefix,
        cpus=1,
    )


def run() -> None:
    if "RETORT_BENCH_ENTRIES" not in os.environ:
        print(f"  skipped: set RETORT_BENCH_ENTRIES to a directory with {' '.join(ENTRIES)}")
        return
    folder = Path(os.environ["RETORT_BENCH_ENTRIES"]).resolve()
    WORK.mkdir(parents=True, exist_ok=True)
    with Client([str(BUILD / "bin" / "retort"), "serve"], stderr=sys.stderr) as client:
        client.initialize()
        for name in os.environ.get("RETORT_BENCH_ONLY", "").split() or ENTRIES:
            entry, started = ENTRIES[name], time.perf_counter()
            reply = minimise(client, name, next(folder.glob(f"{name}.*")), entry)
            summary = reply.get("summary") or {}
            print(
                f"  {name} {entry.site}: {summary.get('status')}, charge {summary.get('charge')}"
                f" ({entry.charge} by its chemistry), {summary.get('n_atoms')} atoms,"
                f" {time.perf_counter() - started:.0f} s  {summary.get('error', '')}",
                flush=True,
            )
