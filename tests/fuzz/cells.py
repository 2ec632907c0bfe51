"""The C++ cell splitter as a function of arbitrary bytes. Run as a script, it fuzzes that with
atheris, and takes libFuzzer's options."""

import sys

if __name__ == "__main__":
    import atheris

    atheris.instrument_imports(include=["retort_root"]).__enter__()

from retort_root.cpp_opening import opening_for
from retort_root.cpp_split import Kind, enumerators, split
from retort_root.cpp_subject import parts_of
from retort_root.cpp_tokens import UnbalancedError, tokenize


def check_places(code, pieces):
    """Each piece stands where it says, and between them is nothing to run."""
    starts = [0] + [i + 1 for i, character in enumerate(code) if character == "\n"]
    covered = bytearray(len(code))
    end = 0
    for piece in pieces:
        start = starts[piece.line - 1] + piece.column
        assert piece.text and start >= end and code.startswith(piece.text, start)
        assert "\n" not in code[starts[piece.line - 1] : start]
        end = start + len(piece.text)
        covered[start:end] = b"\1" * len(piece.text)
    for token in tokenize(code):
        assert token.text == ";" or all(covered[token.start : token.end])


def is_accepted(data):
    code = data.decode(errors="replace")
    try:
        pieces = split(code)
    except UnbalancedError as error:
        assert 1 <= error.line <= code.count("\n") + 1
        return False
    check_places(code, pieces)
    for piece in pieces:  # what running a cell then asks of each
        assert piece.names or piece.kind not in (Kind.FUNCTION, Kind.TYPE, Kind.PROMISE)
        opening_for(piece, ())
        assert parts_of(piece, ())
        for name in piece.names + enumerators(piece):
            piece.find(name)
    return True


if __name__ == "__main__":
    atheris.Setup(sys.argv, is_accepted)
    atheris.Fuzz()
