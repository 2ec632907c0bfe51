"""What runs is the newest definition, and an error leaves no damage. The numbers are those of
counting by hand among 0 to 99."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.once

FRAME = 'ROOT::RDataFrame(100).Define("pt", "1.*rdfentry_")'


@pytest.fixture(scope="module")
def root(root):
    assert root.cpp(f"ROOT::RDF::RNode df = {FRAME};")["ok"]
    return root


def cpp(server, code):
    """The value, without its type."""
    result = server.cpp(code)
    assert result["ok"], result["error"] + result["stderr"]
    return result["value"] and result["value"].rpartition(") ")[2]


def python(server, code):
    result = server.python(code)
    assert result["ok"], result["error"]
    return result["value"]


def write(server, name, text):
    Path(server.log.parent, name).write_text(text)


def test_strings_follow_variables_and_functions(root):
    cpp(root, "double cut = 20;\ndouble scale(double x) { return x; }")
    python(root, "old = ROOT.df.Define('y', 'scale(pt)').Filter('y>cut'); held = ROOT.scale")
    count = 'df.Filter("pt>cut").Count().GetValue()'
    assert (cpp(root, count), python(root, "old.Count().GetValue()")) == ("79", "79")
    assert cpp(root, f"double cut = 50; auto n = {count};\nn") == "49"
    cpp(root, "double scale(double x) { return 2 * x; }")
    assert python(root, "old.Count().GetValue(), held(1)") == "(74, 2.0)"
    cpp(root, "cut = 100;")
    assert python(root, "old.Count().GetValue()") == "49"
    cpp(root, "int scale(double x) { return x / 10; }\ndouble cut = 5;")  # of another type
    assert (
        python(root, "ROOT.df.Define('y', 'scale(pt)').Filter('y>cut').Count().GetValue()") == "40"
    )
    assert "changed its type" in root.python("old.Count().GetValue()")["error"]


@pytest.mark.parametrize(
    ("source", "user", "probe"),
    [
        ("int a1() { return @; }", "int b1() { return a1(); } int c1() { return b1(); }", "c1()"),
        (
            "const int a2 = @;",
            "constexpr int b2() { return a2; }\nint c2() { return b2(); }",
            "c2()",
        ),
        ("#define A3 @", "template <class T> T b3(T x) { return A3 * x; }", "b3(1)"),
        ("int a4 = @;", "auto b4 = [](int x) { return a4 * x; };", "b4(1)"),
        ("int a5 = @;", "struct B5 { int get(); };\nint B5::get() { return a5; }", "B5().get()"),
        ("struct A6 { int v = @; };", "int b6() { return A6().v; }", "b6()"),
        ("namespace a7 { int f() { return @; } }", "int b7() { return a7::f(); }", "b7()"),
        ("enum A8 { kA8 = @ };", "int b8() { return kA8; }", "b8()"),
        (
            "const int a12 = @;",
            "int b12(int n = a12) { return n; } int c12() { return b12(); }",
            "c12()",
        ),
        ("using A9 = char[@];", "int b9() { return sizeof(A9); }", "b9()"),
        (
            "int a10(float) { return @; }\nint a10() { return 0; }",
            "int b10() { return a10(1); }",
            "b10()",
        ),
        (
            "int odd(int n);\nint even(int n) { return n ? odd(n - 1) : @; }\n"
            "int odd(int n) { return even(n - 1); }",
            "int b11() { return odd(3); }",
            "b11()",
        ),
    ],
)
def test_what_uses_a_definition_follows_it(root, source, user, probe):
    for n in "123":
        cpp(root, source.replace("@", n) + ("\n" + user) * (n == "1"))
        assert cpp(root, probe) == python(root, f"ROOT.{probe}") == n


def test_redefining_reads_no_freed_memory(serve):
    """glibc overwrites what is freed, so that a read of it crashes each time and not by chance."""
    server = serve(env={"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})
    users = """namespace tight { int edge() { return cut; } }
auto shift = [](int x) { return x + tight::edge(); };
struct Shape { int at() { return shift(1); } };"""
    cpp(server, f"int cut = 1;\n{users}")
    for kind, n in ("float", 2), ("const int", 3), ("double", 4):
        cpp(server, f"{kind} cut = {n};")
        assert python(server, "ROOT.Shape().at()") == str(n + 1)


def test_formulas_follow(root):
    cpp(root, "double height = 1;\nnamespace shape { double of(double x) { return height * x; } }")
    made = """TF1 @a("a", "shape::of(x)");
TF1 @b("b", "[](double *, double *) { return height; }", 0, 1, 0);"""
    cpp(root, made.replace("@", "old_"))
    cpp(root, "double height = 3;\n" + made.replace("@", "new_"))
    curves = "ROOT.old_a, ROOT.old_b, ROOT.new_a, ROOT.new_b"
    assert python(root, f"[curve.Eval(1) for curve in ({curves})]") == "[3.0, 3.0, 3.0, 3.0]"


def test_a_namespace_keeps_the_variables_that_are_not_given_again(root):
    cpp(root, "namespace own { int level = 1; int f() { return level; } }\nown::level = 5;")
    assert python(root, "ROOT.own.f()") == "5"
    cpp(root, "namespace own { int f() { return 2 * level; } }")
    assert python(root, "ROOT.own.level = 6; ROOT.own.f(), ROOT.own.level") == "(12, 6)"


def test_a_parameter_of_another_precision_is_an_edit(root):
    cpp(root, "int edited(float x) { return 1; }")
    result = root.cpp("int edited(double y) { return 2; }\nedited(1.f)")
    assert result["value"] == "(int) 2" and "replaces" in result["messages"][0]["text"]


def test_what_cannot_follow_fails_and_says_why(root):
    made = 'auto chosen = df.Filter([](double x) { return x > edge; }, {"pt"});'
    cpp(root, f"const double edge = 20;\n{made} auto before = *chosen.Count();")
    cpp(root, "int uses() { return *chosen.Count(); }\ndouble twice() { return 2 * edge; }")
    cpp(root, "double edge = 50;")
    for result in root.cpp("*chosen.Count()"), root.cpp("uses();"), root.python("ROOT.chosen"):
        assert "'chosen' still has the old definition of 'edge'" in result["error"]
    assert cpp(root, "before") == "79" and cpp(root, f"{made}\nuses()") == "49"
    assert "'twice' cannot be compiled" in str(root.cpp('const char *edge = "";')["messages"])
    assert "'twice' still has" in root.cpp("twice()")["error"]
    assert float(cpp(root, "double edge = 4;\ntwice()")) == 8
    cpp(root, "struct Shape { int n() { return 1; } }; Shape shape1;")
    python(root, "shape = ROOT.Shape()")
    cpp(root, "struct Shape { int n() { return 2; } };")
    assert "'shape1' still has" in root.cpp("shape1.n()")["error"]
    assert "earlier definition" in root.python("shape.n()")["error"]


def test_a_number_of_the_same_type_reaches_the_lambdas_of_frames(root):
    cpp(
        root,
        """double low = 20, high = 99;
ROOT::RDF::RNode between() {
    return df.Filter([](double x) { return x > low && x < high; }, {"pt"});
}
auto made = between();""",
    )
    python(root, "made = ROOT.between()")
    cpp(root, "double low = 50, high = 60;")
    assert cpp(root, "*made.Count()") == python(root, "made.Count().GetValue()") == "9"
    python(root, "ROOT.gInterpreter.Declare('double low = 10, high = low + 5;')")
    assert python(root, "made.Count().GetValue(), ROOT.high") == "(4, 15.0)"
    cpp(root, "const double low = 0;")
    assert "'made' still has the old definition of 'between'" in root.cpp("*made.Count()")["error"]


def refuses(server, code, cause):
    return f"the old definition of '{cause}'" in (server.python(code)["error"] or "")


@pytest.mark.parametrize(
    ("source", "user", "call", "cause"),
    [
        ('Node s1(Node d) { return d.Filter("pt > @"); }', "", "ROOT.s1(base)", "s1"),
        ("const int k2 = @;", "Node s2(Node d) { return d.ABOVE(k2); }", "ROOT.s2(base)", "k2"),
        (
            "std::vector<int> k3{@};",
            "namespace n3 { Node s(Node d) { return d.ABOVE(k3[0]); } }",
            "ROOT.n3.s(base)",
            "k3",
        ),
        (
            "#define K4 @",
            "struct S4 { Node s(Node d) { return d.ABOVE(K4); } };",
            "ROOT.S4().s(base)",
            "K4",
        ),
        (
            'Node i5(Node d) { return d.Filter("pt > @"); }',
            "Node s5(Node d) { return i5(d); }",
            "[f(base) for f in [ROOT.s5]][0]",
            "i5",
        ),
        ("const int k6 = @; Node v6 = df.ABOVE(k6);", "", "ROOT.v6", "k6"),
        (
            "auto l7 = [](double x) { return x > @; };",
            "",
            "base.Filter(ROOT.l7, ['pt'])",
            "l7",
        ),
        (
            'void s8(ROOT::RDF::RNode &d) { d = d.Filter("pt > @"); }',
            "",
            "[(d, ROOT.s8(d)) for d in [ROOT.RDF.AsRNode(base)]][0][0]",
            "s8",
        ),
    ],
)
def test_a_frame_in_python_never_runs_old_code(root, source, user, call, cause):
    def spelled(code):
        return re.sub(r"ABOVE\((.*?)\)", r'Filter([](double x) { return x > \1; }, {"pt"})', code)

    cpp(root, "using Node = ROOT::RDF::RNode;\n" + spelled(source.replace("@", "20") + "\n" + user))
    python(root, f"base = ROOT.RDF.AsRNode(ROOT.df)\nheld = {call}")
    assert python(root, "held.Count().GetValue()") == "79"
    cpp(root, spelled(source.replace("@", "50")))
    assert refuses(root, "held.Count().GetValue()", cause)
    assert python(root, f"base = ROOT.RDF.AsRNode(ROOT.df)\n({call}).Count().GetValue()") == "49"


def test_only_what_python_made_of_old_code_is_refused(root):
    source = """ROOT::RDF::RNode select_(ROOT::RDF::RNode d) { return d.Filter("pt > @"); }
inline double raised(double x) { return x + @; }
std::vector<ROOT::RDF::RResultPtr<ULong64_t>> book() { return {select_(df).Count()}; }
std::function<int()> getter() { return [] { return @; }; }
TF1 *curve() { return new TF1("level", [](double *, double *) { return @; }, 0, 1, 0); }"""
    cpp(root, source.replace("@", "20") + "\nint n_in(ROOT::RDF::RNode d) { return *d.Count(); }")
    made = """base = ROOT.RDF.AsRNode(ROOT.df)
def helper(): return ROOT.select_(base)
frames = {"all": base.Filter("pt >= 0"), "cut": helper().Filter("pt < 90")}
done, done_in_cpp = helper().Count(), ROOT.book(); done.GetValue()
lazy, lazy_in_cpp = {name: frames[name].Count() for name in frames}, ROOT.book()
(element,) = ROOT.book()
node, passed = ROOT.RDF.AsRNode(frames["cut"]), base.Define("y", ROOT.raised, ["pt"])
getter, curve = ROOT.getter(), ROOT.curve(); curve.Draw()"""
    python(root, made)
    python(root, f"ROOT.gInterpreter.Declare({source.replace('@', '50')!r})")
    for use in "frames['cut'].Count()", "lazy['cut'].GetValue()", "ROOT.n_in(node)":
        assert refuses(root, use, "select_"), use
    for use in "lazy_in_cpp[0].GetValue()", "list(lazy_in_cpp)", "element.GetValue()":
        assert "made with the old definition" in root.python(use)["error"], use
    assert refuses(root, "getter()", "getter") and refuses(root, "curve.Eval(0)", "curve")
    kept = "done, done_in_cpp[0], lazy['all'], frames['all'].Count(), passed.Max['double']('y')"
    assert python(root, f"[r.GetValue() for r in ({kept})]") == "[79, 79, 100, 100, 149.0]"
    python(root, "first = ROOT.book()[0]\nfor last in ROOT.book(): pass")
    cpp(root, source.replace("@", "60"))
    for use in "first.GetValue()", "last.GetValue()":
        assert refuses(root, use, "select_"), use


def test_names_that_python_has_imported_follow(root):
    source = """template <class T> T any_type(T) { return @; }
int overloaded(int) { return @; } int overloaded(const char *) { return 0; }
auto unnamed = [](int) { return @; };
struct Kind { int n = @; };
namespace space { int f() { return @; } }
const int constant = @;"""
    calls = "any_type(0), overloaded(0), unnamed(0), Kind().n, space.f(), cppyy.gbl.constant"
    cpp(root, source.replace("@", "1"))
    python(root, "import cppyy; from ROOT import any_type, overloaded, unnamed, Kind, space")
    for n in 1, 2, 3:
        cpp(root, source.replace("@", str(n)))
        assert python(root, calls) == str((n,) * 6)


def test_python_reaches_a_frame_and_a_vector_that_are_defined_again(root):
    for n in 20, 50:
        cpp(root, f'auto again = df.Filter("pt > {n}"); ROOT::RVecD edges{{{n}.}};')
        assert python(root, "ROOT.again.Count().GetValue() + ROOT.edges.at(0)") == "99.0"


@pytest.mark.parametrize("kind", ["double", "float", "int", "Long64_t"])
def test_a_number_that_is_defined_again_has_the_value_that_cling_gives_it(root, kind):
    name = f"number_{kind}"
    cpp(root, f"{kind} {name} = 1; {kind} get_{name}() {{ return {name}; }}")
    for value in "-7", "0.1", "010", "16777217", "2.", "3 / 2", "-0":
        assert cpp(root, f"{kind} {name} = {value};") is None
        assert cpp(root, f"get_{name}() == {kind}({value})") == "true", value


def test_a_define_that_python_declares_reaches_its_users(root):
    cpp(root, "#define LEVEL 1\ninline int level() { return LEVEL; }")
    assert python(root, "ROOT.gInterpreter.Declare('#define LEVEL 2'); ROOT.level()") == "2"


def test_python_may_declare_again(root):
    for n in (1, 2):
        code = f"""ROOT.gInterpreter.Declare('int declared() {{ return {n}; }}')
ROOT.gROOT.ProcessLine('int processed = {n};')
ROOT.df.Define('k', 'declared() + processed').Max('k').GetValue()"""
        assert float(python(root, code)) == 2 * n


def test_the_corrected_cell_works_after_an_error_in_a_frame(root):
    python(root, "muons = ROOT.df.Define('Muon_pt', 'ROOT::RVecF{float(pt)}')")
    for wrong in [
        "muons.Filter('Muon_pt>25').Count().GetValue()",
        "booked = muons.Filter('Muon_pt>25').Count()",  # and not yet run
        "try: muons.Filter('Muon_ptt>25')\nexcept Exception: pass",
        "muons.Vary(['pt'], 'ROOT::RVecD{pt, pt}', 2, 'v').Sum('pt').GetValue()",
    ]:
        result = root.python(wrong)
        assert (result["error_type"], result["state"]) == ("ClingError", "rolled_back"), result
    assert python(root, "muons.Filter('Any(Muon_pt>25)').Count().GetValue()") == "74"
    assert (
        python(root, "muons.Vary('pt', 'ROOT::RVecD{pt, pt}', 2).Sum('pt').GetValue()") == "4950.0"
    )


MACRO = """#include "cuts.h"
namespace { int offset = 0; }
struct Tally { int n = 0; int get() const; };
int helper();
void an(int extra = 0) {
    Tally tally{int(*df.Filter("pt > lowest()").Count())};
    printf("%d", tally.get() + extra + offset + helper());
}
int Tally::get() const { return n; }
int helper() { return @; }
"""
HEADER = """#ifndef CUTS_H
#define CUTS_H
const double kLowest = @;
double lowest() { return kLowest; }
#endif
"""


def test_a_macro_and_its_header_reload(root):
    for added, lowest, command, printed in [
        (0, 20, ".x an.C", "79"),
        (0, 20, ".x an.C(1)", "80"),
        (100, 20, ".L an.C\nan();", "179"),
        (100, 50, 'gROOT->ProcessLine(".x an.C");', "149"),
        (200, 60, 'gROOT->LoadMacro("an.C");\nan()', "239"),
        (200, 70, '#include "cuts.h"\nan();', "229"),
    ]:
        write(root, "an.C", MACRO.replace("@", str(added)))
        write(root, "cuts.h", HEADER.replace("@", str(lowest)))
        result = root.cpp(command)
        assert (result["error"], result["stdout"], result["messages"]) == (None, printed, [])
    write(root, "an.C", "int an() { return wrong; }")
    assert "an.C:1:19" in root.cpp(".L an.C")["error"] and root.cpp("an();")["stdout"] == "229"
    write(root, "an.C", "int an() { return 1; }")
    assert cpp(root, ".L an.C\nan()") == "1" and not root.cpp("helper()")["ok"]


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("quoted", "Declare('#include \"quoted.h\"')"),
        ("angled", "ProcessLine('#include <angled.h>')"),
        ("as_file", "LoadFile('include/as_file.h')"),
        ("as_text", "LoadText(open('include/as_text.h').read())"),
    ],
)
def test_a_header_reloads_however_it_is_loaded(root, name, load):
    Path(root.log.parent, "include").mkdir(exist_ok=True)
    python(root, "ROOT.gInterpreter.AddIncludePath('include')")
    for n in "12":
        write(root, f"include/{name}.h", f"#pragma once\nint {name}() {{ return {n}; }}")
        assert python(root, f"ROOT.gInterpreter.{load}; ROOT.{name}()") == n


def test_a_header_on_the_include_path_is_left_to_cling_until_it_is_edited(root):
    Path(root.log.parent, "library").mkdir()
    write(root, "library/outer.h", '#pragma once\n#include "TTree.h"\n#include "inner.h"\n')
    python(root, "ROOT.gInterpreter.AddIncludePath('library')")
    for n in "112":
        write(root, "library/inner.h", f"#pragma once\ninline int inner() {{ return {n}; }}")
        assert cpp(root, '#include "TFile.h"\n#include <outer.h>\ninner()') == n
        assert root.call("root_inspect", filter="inner")["total"] == (n == "2")


def test_a_reloaded_macros_variables_start_anew_and_in_order(root):
    source = """int n_calls = 0;
double given = @;
double computed = atof("@") + given;
const double derived = given;
void ordered() { printf("%d %g", ++n_calls, computed + derived); }"""
    for n in 1, 2, 3:
        write(root, "ordered.C", source.replace("@", str(n)))
        assert root.cpp(".x ordered.C")["stdout"] == f"1 {3 * n}"


def test_a_constant_is_computed_after_the_statements_before_it(root):
    for n in 1, 2:
        assert cpp(root, f"int base = {n}; const int twofold = 2 * base;\ntwofold") == str(2 * n)
    assert cpp(root, "base = 5; const int tenfold = 10 * base;\ntenfold") == "50"


def test_a_compiled_macro_reloads(root):
    source = "int fast() {\n#ifdef __CLING__\nreturn 0;\n#else\nreturn @;\n#endif\n}\n"
    for n, load in ("1", ".L fast.C+"), ("2", 'gSystem->CompileMacro("fast.C", "k");'):
        write(root, "fast.C", source.replace("@", n))
        assert cpp(root, f"{load}\nfast()") == python(root, "ROOT.fast()") == n
        assert float(cpp(root, '.L fast.C+\n*df.Define("k", "fast()").Max("k")')) == int(n)
    assert cpp(root, ".L fast.C\nfast()") == "0"


def test_digit_separators_do_not_confuse_cling(root):
    code = """template <class T> T doubled(T x) { return 2 * x; }
auto f = [](int x) { return doubled(x); };
struct P{int a=1'000;}; std::cout << f(P{}.a) << '}';"""
    assert root.cpp(code)["stdout"] == "2000}"


def test_roofits_errors_count(root):
    result = root.python("w = ROOT.RooWorkspace('w'); w.factory('Gausian::q(m,1,2)')")
    assert result["error_type"] == "RootError" and "Gausian" in result["messages"][0]["text"]
    assert root.python("w.factory('Gaussian::q(m[0,9],1,2)')")["ok"]
