"""GFN2-xTB on clusters from chorismate mutase, beside tblite, xtb and xtbloom, on one thread.

All follow the same stretch of a real optimisation, each SCF starting from the last. Errors are from
forces that are converged afresh. Each peer's setting is tightened towards Retort's error, but never
beyond it.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ase.io
import numpy as np
from ase.units import Bohr
from measure import BUILD, MUTASE, PEERS, PROJECT, Words, cost_of, print_ratio, threads

WORK = BUILD / "bench" / "xtb"
MLMM = BUILD / "bin" / "mlmm"
# By the number of atoms: the radius of the pocket, its charge, the frames that are timed, the goal.
CLUSTERS = {24: ("0", -2, 20, 5), 116: ("2.0", 0, 8, 8), 277: ("3.1", 1, 4, 8)}
FIRST_FRAME = 20
PROGRAMS = ("tblite", "xtb", "xtbloom")
ACCURACIES = (0.3, 0.1, 0.03)
STEP = 0.005  # bohr, of the peers' central differences
SAMPLED_COORDINATES = 6
UNFINISHED = [4]


def mlmm(log: str, *words: str | Path, n_threads: int = 1) -> float:
    return cost_of([MLMM, *words], WORK / f"{log}.log", threads(n_threads), UNFINISHED).cpu


def optimisation(n_atoms: int) -> list[Any]:
    """Its frames. The hydrogens that cap the cluster are held, as in cluster models."""
    radius, charge, n_frames, _ = CLUSTERS[n_atoms]
    pocket = WORK / f"{n_atoms}.pdb"
    words: Words = ["-i", MUTASE / "cm_md.pdb", "-c", "CHO", "-l", "CHO:-2", "-r", radius]
    mlmm("extract", "extract", *words, "--add-linkh", "-o", pocket)
    atoms = [line for line in pocket.read_text().splitlines() if line[:6] in ("ATOM  ", "HETATM")]
    caps = ",".join(str(i) for i, line in enumerate(atoms, 1) if line[17:20] == "LKH")
    words = ["-i", pocket, "-q", str(charge), "--no-detect-layer", "--dump", "-o", str(n_atoms)]
    limit = ["--max-cycles", str(FIRST_FRAME + n_frames + 1)]
    mlmm("opt", "opt", *words, *limit, *(["--freeze-atoms", caps] if caps else []))
    return list(ase.io.read(WORK / str(n_atoms) / "optimization_trj.xyz", f"{FIRST_FRAME}:"))


def timed(command: Words, name: str, frames: list[Any], n_threads: int = 1) -> Any:
    """A row for each frame but the first: CPU time, wall time, the energy and the gradient."""
    heading = [len(frames[0]), len(frames), CLUSTERS[len(frames[0])][1], *frames[0].numbers]
    source, target = WORK / f"{name}.in", WORK / f"{name}.out"
    np.savetxt(source, [*heading, *np.ravel([frame.positions / Bohr for frame in frames])])
    unlimited: Words = ["prlimit", "--stack=unlimited", *command, source, target]  # for the peers
    cost_of(unlimited, WORK / f"{name}.log", threads(n_threads))
    return np.loadtxt(target)[1:]


def ours(frames: list[Any], n_threads: int = 1, name: str = "retort") -> Any:
    return timed([BUILD / "tools" / "xtb_gradients"], name, frames, n_threads)


def peer(program: str, accuracy: float, frames: list[Any]) -> Any:
    script = PROJECT / "bench" / "xtb_peer.py"
    python: Words = [PEERS / "bin" / "python", "-P"]  # or this file would hide the xtb package
    return timed([*python, script, program, str(accuracy)], program, frames)


def compare_gradients(frames: list[Any]) -> None:
    exact = ours([frame for frame in frames for _ in (0, 1)])[2::2, 3:]  # a repeat is converged
    mine = ours(frames)
    error = np.abs(mine[:, 3:] - exact).max()
    times = {}
    for program in PROGRAMS:
        for accuracy in ACCURACIES:
            rows = peer(program, accuracy, frames)
            own_error = np.abs(rows[:, 3:] - exact).max()
            if program not in times or own_error >= error:
                times[program] = rows[:, 0].mean(), own_error
            if own_error < 3 * error:
                break
    n_atoms = len(frames[0])
    fastest = min(time for time, _ in times.values())
    goal = CLUSTERS[n_atoms][3]
    print_ratio(
        f"a gradient of {n_atoms} atoms", 1e3 * mine[:, 0].mean(), 1e3 * fastest, "ms", goal
    )
    said = ", ".join(f"{name} {1e3 * t:.1f} ms ({e:.0e})" for name, (t, e) in times.items())
    print(f"    error {error:.0e} hartree/bohr; {said}", flush=True)


def displaced(frame: Any, coordinates: range) -> list[Any]:
    frames = [frame]
    for index in coordinates:
        for step in STEP, -STEP:
            frames.append(frame.copy())
            frames[-1].positions.flat[index] += step * Bohr
    return frames


def wavenumbers(hessian: Any, masses: Any) -> Any:
    roots = np.repeat(np.sqrt(masses), 3)
    values = np.linalg.eigvalsh((hessian + hessian.T) / 2 / np.outer(roots, roots))
    return np.sign(values) * np.sqrt(np.abs(values)) * 5140.4871


def compare_hessians(frame: Any) -> None:
    """A peer's time is that of some of its central differences, scaled up to all."""
    n = frame.positions.size
    ase.io.write(WORK / "last.xyz", frame, format="xyz")
    mine = mlmm("hessian", "sp", "-i", "last.xyz", "-q", "0", "--hess", "-o", "hessian")
    sample = displaced(frame, range(0, n, n // SAMPLED_COORDINATES))
    theirs = min(peer(program, ACCURACIES[0], sample)[:, 0].mean() for program in PROGRAMS) * 2 * n
    print_ratio(f"a Hessian of {len(frame)} atoms", mine, theirs, "s", 20)
    gradients = ours(displaced(frame, range(n)))[:, 3:]
    expected = wavenumbers((gradients[::2] - gradients[1::2]) / (2 * STEP), frame.get_masses())
    found = wavenumbers(np.load(WORK / "hessian" / "hessian.npy"), frame.get_masses())
    print(f"    within {np.abs(found - expected)[expected > 100].max():.2f} cm-1 of differences")


def compare_cores(frames: list[Any]) -> None:
    one = ours(frames)[:, 1].mean()
    print_ratio("two cores against one", 1e3 * ours(frames, 2)[:, 1].mean(), 1e3 * one, "ms", 1.7)
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda name: ours(frames, name=name)[:, 1].mean(), "ab"))
    print(f"    two separate runs at once get {2 * one / max(both):.2f} times as much done")


def run() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    trajectories = {n_atoms: optimisation(n_atoms) for n_atoms in CLUSTERS}
    for frames in trajectories.values():
        compare_gradients(frames)
    compare_hessians(trajectories[116][-1])
    compare_cores(trajectories[277])
