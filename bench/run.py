"""Runs the benchmarks that are named, or all: `make bench BENCH="force_field root"`."""

import importlib
import sys

BENCHMARKS = [
    "force_field",
    "xtb",
    "transition_states",
    "enzyme",
    "enzymes",
    "entries",
    "dynamics",
    "free_energies",
    "backends",
    "python_calls",
    "refinement",
    "mutants",
    "root",
    "root_cells",
    "root_edits",
    "root_tools",
    "root_tutorials",
    "server",
    "long_tests",
]


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark {', '.join(sorted(unknown))}; choose from {' '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        module = importlib.import_module(name)
        print(f"{name}: {str(module.__doc__).splitlines()[0]}", flush=True)
        module.run()


if __name__ == "__main__":
    main(sys.argv[1:])
