import contextlib
import random
from pathlib import Path

import pytest
from fuzz.cells import is_accepted
from retort_root.cpp_opening import AT_FILE_SCOPE, opening_for
from retort_root.cpp_split import Kind, split
from retort_root.cpp_subject import Role, parts_of, uses
from retort_root.cpp_tokens import UnbalancedError

ITEMS = {
    Kind.FUNCTION: [
        "int f() { return '}'; }",
        "static const TH1F *g(int a = 1) noexcept {}",
        "auto h() -> int { return 1; }",
        "template <class T, int N = 2> std::vector<T> k(T t) { return {t}; }",
        "[[nodiscard]] unsigned long m() {}",
    ],
    Kind.TYPE: [
        "struct A : B<int> { int i; };",
        "enum class E : int { a, b };",
        "template <class T> class C {};",
    ],
    Kind.PROMISE: [
        "double f(double x);",
        "void g(const TH1 &);",
        "int h();",
        "struct S;",
        "void k(TH1F *h, int n);",
    ],
    Kind.DEFINITION: [
        "namespace a::b { int i; }",
        "using namespace std;",
        "typedef int I;",
        'extern "C" { int f(); }',
        "int A::n = 1;",
        "A::A() : i{1}, j(2) {}",
        "A::~A() {}",
        "bool operator<(A a, A b) { return true; }",
    ],
    Kind.BINDING: ["auto [a, b] = f();", "const auto &[k, v] = *m.begin();"],
    Kind.STATEMENTS: [
        'TH1F h("h", "{", 1, 0, 1);',
        "int n(3);",
        "auto l = [](int i) { return i; };",
        "if (a) { b(); } else { c(); }",
        "for (int i = 0; i < 2; i++) f(i);",
        "{ int i; }",
        "do { i++; } while (i < 2);",
        "try { f(); } catch (...) {}",
        "std::vector<int> v{1, 2};",
        "std::cout << f(1) << T{2};",
        "df.Filter(x)\n  .Count();",
        "delete p;",
        "TString s(t);",
    ],
    Kind.DIRECTIVE: ["#include <vector>", "#define M(x) \\\n  { x", '#include "a//b.h" // c'],
    Kind.COMMAND: [".L macro.C+", ".x macro.C(1)"],
}
EVERY_ITEM = [(kind, text) for kind, texts in ITEMS.items() for text in texts]


@pytest.mark.parametrize(
    ("kind", "text"),
    EVERY_ITEM
    + [(Kind.EXPRESSION, t) for t in ("a * b", "f(1)", "a < b", "T{1}", "new A", "x = 1")],
)
def test_kinds(kind, text):
    assert [(piece.kind, piece.text) for piece in split(text)] == [(kind, text)]


def test_random_cells_split_back_into_their_items():
    rng = random.Random(1)
    for _ in range(300):
        code, expected = "", []
        for kind, text in rng.choices(EVERY_ITEM, k=6):
            is_chain = kind is Kind.COMMAND and "(" in text and code.endswith("}\n")
            if not is_chain and not (
                kind is Kind.STATEMENTS and expected and expected[-1][0] is kind
            ):
                expected.append((kind, code.count("\n") + 1, text))
                code += text + "\n"
        assert [(p.kind, p.line, p.text) for p in split(code)] == expected, code


def test_noise_splits_or_is_called_unbalanced():
    rng = random.Random(2)
    words = [
        *"(){}[];,<>*&=~.'\"\n#\\",
        "::",
        "/*",
        "*/",
        "//",
        'R"(',
        "int",
        "f",
        "operator",
        "template",
        "struct",
        "extern",
        "auto",
        "\n#endif\n",
    ]
    for _ in range(5000):
        code = " ".join(rng.choices(words, k=rng.randrange(1, 8)))
        with contextlib.suppress(UnbalancedError):
            assert all(piece.text in code for piece in split(code))


def test_the_fuzzers_corpus():
    paths = list((Path(__file__).parents[2] / "fuzz").glob("corpus/cells/*"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        assert is_accepted(data) == path.name.startswith("good"), path
        for end in range(0, len(data), 5):
            is_accepted(data[:end])


@pytest.mark.parametrize(
    ("code", "role", "name"),
    [
        ("struct A final : B { int x; };", Role.TYPE, "A"),
        ("template <class T> class Box {};", Role.TYPE, "Box"),
        ("enum class Level : int { kLow };", Role.TYPE, "Level"),
        ("template <> struct Box<int> {};", Role.MEMBER, "Box"),
        ("std::vector<int> Own::all() const { return {}; }", Role.MEMBER, "Own"),
        ("Own::~Own() {}", Role.MEMBER, "Own"),
        ("int Own::total = 3;", Role.MEMBER, "Own"),
        ("bool operator<(const Own &a, const Own &b) { return true; }", Role.MEMBER, "Own"),
        ("using Row = std::vector<int>;", Role.ALIAS, "Row"),
        ("typedef double (*Curve)(double);", Role.ALIAS, "Curve"),
        ("typedef std::map<int, int> Index;", Role.ALIAS, "Index"),
        ("namespace an::deep { int x; }", Role.NAMESPACE, "an"),
        ("inline constexpr double limit = 3;", Role.VARIABLE, "limit"),
        ("#define CUT(x) (x > 3)", Role.MACRO, "CUT"),
        ("using namespace RooFit;", Role.OTHER, ""),
        ("using std::cout;", Role.OTHER, ""),
    ],
)
def test_what_a_piece_defines(code, role, name):
    (part,) = parts_of(split(code)[0], {"Own"})
    assert (part.role, part.name) == (role, name)


@pytest.mark.parametrize(
    ("code", "is_global"),
    [
        ("[](double x) { return x > cut; }", True),
        ("[](double x) { return x * cut; }", True),
        ("[](double x) { f(x *cut, 1); }", True),
        ("[](double x) { return ::cut; }", True),
        ("[](double x, double y) { return y<2.4 && x > cut; }", True),
        ("[](double x) { return RVecD{x * cut, x}; }", True),
        ("struct S { int a(int cut) { return cut; } int b() { return cut; } };", True),
        ("[](double cut) { return cut + ::cut; }", True),
        ("#define LIMIT cut(1)", True),
        ("[](double cut) { return cut; }", False),
        ("[] { Row *cut = nullptr; for (int i : v) { f(cut); } }", False),
        ("struct S { int a() { return cut; } int cut; };", False),
        ("[](const Row &cut) { return cut; }", False),
        ("struct S { std::vector<int> cut; };", False),
        ('[](S s) { return s.cut + (&s)->cut + "cut"; } // cut', False),
    ],
)
def test_a_global_is_told_from_its_namesakes(code, is_global):
    assert uses(code, "cut") == is_global


@pytest.mark.parametrize(
    ("code", "line"), [("a;\nf(", 2), ("{\n)", 2), ("\n\n/* a", 3), ('R"x(a)"', 1)]
)
def test_unbalanced_cells_name_the_line(code, line):
    with pytest.raises(UnbalancedError) as caught:
        split(code)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("code", "at_file_scope"),
    [
        ("const double a = 1.5e3; int b = a * known->Size();", True),
        ('TH1F *h = new TH1F("h", ";x", 1, 0, TMath::Pi());', True),
        ("double mean = found_by_name->GetMean();", False),
        ("bool more = known>found_by_name;", False),
        ("auto f = [&] { return known; };", False),
        ("known = 1;", False),
        ("int a = 1; known = a;", False),
        ("int a = 1", False),
    ],
)
def test_only_plain_variables_do_without_a_function(code, at_file_scope):
    (piece,) = split(code)
    assert (opening_for(piece, {"known"}) == AT_FILE_SCOPE) == at_file_scope
