"""Holds a summary to its TypedDict in python/retort/results.py."""

import types
import typing


def assert_fits(value, kind, place="summary"):
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind):
        fields = typing.get_type_hints(kind)
        assert not value.keys() - fields.keys(), f"add it to {kind.__name__}"
        for key, member in value.items():
            assert_fits(member, fields[key], f"{place}.{key}")
    elif origin in (types.UnionType, typing.Union):
        assert_fits(value, type(value) if type(value) in members else members[0], place)
    elif origin is typing.Literal:
        assert value in members, place
    elif origin:
        assert type(value) is origin, place
        for member in value.values() if origin is dict else value:
            assert_fits(member, members[-1], place)
    else:
        assert kind in (typing.Any, type(value)) or (kind, type(value)) == (float, int), place
