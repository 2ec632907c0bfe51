"""A TTree or an RNTuple, as the tools read it: a list of columns (columns.h), which are read where
they lie."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from . import files
from .bridge import Bridge
from .listing import text_of
from .outcome import RefusedError

NAME = re.compile(r"(?<![\w.$])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
OLDEST_WITH_RNTUPLE = 63400  # the first whose format is final
_VECTOR = re.compile(r"(?:vector|ROOT::VecOps::RVec)<(float|double|int)>")
_DATA_TYPES = {  # ROOT's EDataType
    "float": "kFloat_t",
    "double": "kDouble_t",
    "bool": "kBool_t",
    "char": "kChar_t",
    "int": "kInt_t",
    "std::int8_t": "kChar_t",
    "std::uint8_t": "kUChar_t",
    "std::byte": "kUChar_t",
    "std::int16_t": "kShort_t",
    "std::uint16_t": "kUShort_t",
    "std::int32_t": "kInt_t",
    "std::uint32_t": "kUInt_t",
    "std::int64_t": "kLong64_t",
    "std::uint64_t": "kULong64_t",
    "std::string": "kCharStar",
}


class Kind(IntEnum):
    """Of a column's values, as in columns.h."""

    INVALID = 0
    OBJECT = 1
    TEXT = 2
    INTEGER = 3
    REAL = 4


def _name_of(leaf: Any) -> str:
    branch = leaf.GetBranch()
    return text_of((branch if branch.GetNleaves() == 1 else leaf).GetFullName)


def _type_of(leaf: Any) -> str:
    """With its dimensions, as in Float_t[nJet]."""
    branch = leaf.GetBranch()
    if leaf.ClassName() == "TLeafC":
        return "char*"
    if branch.GetListOfBranches().GetEntriesFast() and branch.GetClassName():
        return text_of(branch.GetClassName)
    return text_of(leaf.GetTypeName) + "".join(re.findall(r"\[.*\]", text_of(leaf.GetTitle)))


class Tree:
    def __init__(self, bridge: Bridge, key: Any) -> None:
        self.bridge = bridge
        self.tree = files.read(key)
        self.entries: int = self.tree.GetEntries()
        self.weight: float = self.tree.GetWeight()
        self._leaves = {_name_of(leaf): leaf for leaf in self.tree.GetListOfLeaves()}
        self.names = list(self._leaves)

    def type_of(self, name: str) -> str:
        return _type_of(self._leaves[name])

    def is_flat(self, name: str) -> bool:
        """Does one index reach its numbers?"""
        return len(re.findall(r"\[|<", self.type_of(name))) < 2

    def column(self, name: str) -> Any:
        """None if it has no values of its own. A formula would take a column called a-b for a
        difference, and one that is split into members for their number."""
        native = self.bridge.declare("columns.h").RetortTables
        leaf = self._leaves[name]
        branch = leaf.GetBranch()
        if branch.GetListOfBranches().GetEntriesFast() > 0:
            return None
        self.tree.AddBranchToCache(branch)
        if branch.ClassName() == "TBranch" and leaf.ClassName() != "TLeafC":
            return native.LeafColumn(leaf, bool(re.match("Float|Double", self.type_of(name))))
        vector = _VECTOR.fullmatch(text_of(branch.GetClassName))
        if vector and branch.ClassName() == "TBranchElement" and branch.GetID() < 0:
            return native.VectorColumn(branch, getattr(self.bridge.root, _DATA_TYPES[vector[1]]))
        return self.formula(name) if NAME.fullmatch(name) else None

    def formula(self, text: str) -> Any:
        """None unless TTree::Draw can read it."""
        column = self.bridge.declare("columns.h").RetortTables.FormulaColumn(self.tree, text)
        return column if column.kind != Kind.INVALID else None

    def begin_pass(self) -> None:
        """Or the columns of earlier passes would be fetched again."""
        if self.entries:
            self.tree.LoadTree(0)
            self.tree.DropBranchFromCache("*", True)


@dataclass
class Field:
    name: str
    type: str
    id: int
    collections: list[int]  # those that it lies in
    repetitions: list[int]  # of the arrays that it lies in


class Tuple:
    weight = 1.0

    def __init__(self, bridge: Bridge, file: Any, name: str) -> None:
        self.root = bridge.root
        if self.root.gROOT.GetVersionInt() < OLDEST_WITH_RNTUPLE:
            raise RefusedError(
                f"this ROOT cannot read the RNTuple {name}", "use ROOT 6.34 or later"
            )
        bridge.declare("columns.h")
        self.native = bridge.declare("tuple_columns.h").RetortTables
        self.tuple = self.native.Tuple(name.strip("/"), file.GetName())
        self.entries: int = self.tuple.entries
        self._fields: dict[str, Field] = {}
        inside: dict[int, Field] = {}  # what the children of each field lie in
        for found in self.tuple.fields:
            parent = inside.get(found.parent, Field("", "", 0, [], []))
            own = "" if str(found.name) == "_0" and _is_container(parent) else str(found.name)
            path = ".".join(filter(None, [parent.name, own]))
            field = Field(path, str(found.type), found.id, parent.collections, parent.repetitions)
            self._fields[path] = field  # an item takes the place of its container
            inside[found.id] = Field(
                path,
                field.type,
                found.id,
                field.collections + [found.id] * found.is_collection,
                field.repetitions + [found.repetitions] * bool(found.repetitions),
            )
        # ROOT's importer keeps a tree's arrays in these, and projects each under its own name.
        self.names = [name for name in self._fields if not re.match(r"_collection\d+\b", name)]

    def _element(self, name: str) -> str:
        return re.sub(r".*RNTupleCardinality<(.*)>", r"\1", self._fields[name].type)

    def type_of(self, name: str) -> str:
        field = self._fields[name]
        depth = len(field.collections) + len(field.repetitions)
        return f"{'RVec<' * depth}{self._element(name) or 'record'}{'>' * depth}"

    def is_flat(self, name: str) -> bool:
        return len(self._fields[name].collections + self._fields[name].repetitions) < 2

    def column(self, name: str) -> Any:
        field, data_type = self._fields[name], _DATA_TYPES.get(self._element(name))
        if not data_type or not self.is_flat(name):
            return None
        collection = field.collections[0] if field.collections else -1
        code = getattr(self.root, data_type)
        return self.native.FieldColumn(
            self.tuple, field.id, code, collection, sum(field.repetitions)
        )

    def formula(self, text: str) -> Any:
        return None

    def begin_pass(self) -> None:
        pass


def _is_container(field: Field) -> bool:
    """A pair's or a tuple's first member is called _0 as well."""
    return not field.type.startswith(("std::pair", "std::tuple", "std::variant"))


Table = Tree | Tuple


def open_table(bridge: Bridge, file: Any, name: str) -> Table:
    key = files.find_key(file, name)
    return Tuple(bridge, file, name) if files.is_rntuple(key) else Tree(bridge, key)
