"""The Amber energy of a Gaussian input file, from nothing but its own lines."""

import itertools
from pathlib import Path

import numpy as np

COULOMB = 332.0637133  # kcal Å/mol


class Deck:
    def __init__(self, path):
        self.route, _, molecule, connectivity, parameters = (
            part.splitlines() for part in Path(path).read_text().strip().split("\n\n")
        )
        self.charges_line = molecule[0]
        self.rows = [line.split() for line in molecule[1:]]
        labels = [row[0].split("-", 2) for row in self.rows]
        self.types = [label[1] for label in labels]
        self.q = np.array([float(label[2]) for label in labels])
        self.x = np.array([row[2:5] for row in self.rows], float)
        self.near = [set() for _ in self.rows]
        for first, *rest in map(str.split, connectivity):
            for other in rest[::2]:
                self.near[int(first) - 1].add(int(other) - 1)
                self.near[int(other) - 1].add(int(first) - 1)
        self.lines = {}
        counts = {"NonBon": 0, "VDW": 1, "HrmStr1": 2, "HrmBnd1": 3, "AmbTrs": 4, "ImpTrs": 4}
        for keyword, *words in map(str.split, parameters):
            key = (keyword, *words[: counts[keyword]])
            assert key not in self.lines
            self.lines[key] = np.array(words[counts[keyword] :], float)

    def paths(self, length):
        paths = [(i,) for i in range(len(self.rows))]
        for _ in range(length - 1):
            paths = [(*path, i) for path in paths for i in self.near[path[-1]] if i not in path]
        return [path for path in paths if path[0] < path[-1]]

    def line(self, keyword, path):
        """A KeyError is what Gaussian would call a missing parameter."""
        types = [self.types[i] for i in path]
        return self.lines[(keyword, *(types if (keyword, *types) in self.lines else types[::-1]))]

    def torsion(self, path):
        a, b, c = np.diff(self.x[list(path)], axis=0)
        m, n = np.cross(a, b), np.cross(b, c)
        return np.arctan2(np.linalg.norm(b) * a @ n, m @ n)

    def bonded(self):
        energy = 0
        for path in self.paths(2):
            k, rest = self.line("HrmStr1", path)
            energy += k * (np.linalg.norm(self.x[path[0]] - self.x[path[1]]) - rest) ** 2
        for path in self.paths(3):
            k, rest = self.line("HrmBnd1", path)
            u, v = self.x[[path[0], path[2]]] - self.x[path[1]]
            angle = np.arccos(u @ v / np.sqrt(u @ u * (v @ v)))
            energy += k * (angle - np.radians(rest)) ** 2
        for path in self.paths(4):
            numbers = self.line("AmbTrs", path)
            turns = np.arange(1, 5) * self.torsion(path) - np.radians(numbers[:4])
            energy += numbers[4:8] @ (1 + np.cos(turns)) / numbers[8]
        return energy

    def impropers(self):
        """Neighbours of one type are taken in the order of the file, as in Amber."""
        energy = 0
        for centre, near in enumerate(self.near):
            for a, b, d in itertools.permutations(sorted(near)) if len(near) == 3 else ():
                key = ("ImpTrs", *(self.types[i] for i in (a, b, centre, d)))
                if key in self.lines:
                    k, phase, n = self.lines[key]
                    energy += k * (
                        1 + np.cos(n * self.torsion((a, b, centre, d)) - np.radians(phase))
                    )
                    break
        return energy

    def nonbonded(self):
        numbers = self.lines[("NonBon",)]
        assert list(numbers[:4]) == [3, 1, 0, 0]  # Amber's mixing rule, 1/r, and no cutoffs
        scales = np.array([1 / -s if s < 0 else s for s in numbers[4:]]).reshape(2, 3)
        radius, depth = np.array([self.lines["VDW", name] for name in self.types]).T
        bonds_between = [{} for _ in self.rows]
        for length in (4, 3, 2):
            for path in self.paths(length):
                bonds_between[path[0]][path[-1]] = length - 1
        energy = 0
        for i, apart in enumerate(bonds_between):
            factors = np.ones((2, len(self.rows)))
            factors[:, list(apart)] = scales[:, [n - 1 for n in apart.values()]]
            j = slice(i + 1, None)
            r = np.linalg.norm(self.x[j] - self.x[i], axis=1)
            sixth = ((radius[i] + radius[j]) / r) ** 6
            energy += factors[0, j] @ (np.sqrt(depth[i] * depth[j]) * (sixth - 2) * sixth)
            energy += factors[1, j] @ (COULOMB * self.q[i] * self.q[j] / r)
        return energy

    def energy(self):
        return self.bonded() + self.impropers() + self.nonbonded()
