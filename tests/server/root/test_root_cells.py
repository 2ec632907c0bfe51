"""Cells that leave the session alive. They share one."""

import json
from pathlib import Path

import pytest
from support import DATA, SANITIZED, eventually, needs_shared, peak_megabytes


def test_the_result_and_the_console_log(root):
    assert root.python("x = 6\nprint('six')\nx * 7") == {
        "ok": True,
        "stdout": "six\n",
        "stderr": "",
        "error": None,
        "error_type": None,
        "timed_out": False,
        "value": "42",
        "messages": [],
    }
    assert not root.result["isError"]
    root.cpp('fprintf(stderr, "oh");\nthrow 1;')
    assert root.result["isError"]
    log = eventually(lambda: "STDERR:\noh" in (text := root.log.read_text()) and text)
    assert "=\nEXECUTING PYTHON CODE:\n=" in log and "  2 | print('six')\n" in log
    assert "✓ EXECUTION SUCCESS\nSTDOUT:\nsix\n" in log
    assert "EXECUTING C++ CODE:" in log and "❌ EXECUTION FAILED" in log


@pytest.mark.parametrize(
    ("code", "value"),
    [
        pytest.param(
            "ROOT.RDataFrame(10).Range(3).Count().GetValue()", "3", marks=pytest.mark.once
        ),
        ("'é'", "'é'"),
        ("1 + 1;  # quiet", None),
        ("y = 1", None),
        ("", None),
        ("\ufeffy = 2\r\ny\r\n", "2"),
        ("import pickle\nclass P: pass\ntype(pickle.loads(pickle.dumps(P()))).__name__", "'P'"),
        ("import os\nif pid := os.fork(): os.waitpid(pid, 0)\npid > 0", "True"),
    ],
)
def test_python_values(root, code, value):
    result = root.python(code)
    assert (result["ok"], result["value"]) == (True, value)


@pytest.mark.parametrize(
    ("code", "kind", "text"),
    [
        ("def f():\n    1 / 0\nf()", "ZeroDivisionError", "line 2, in f\n    1 / 0"),
        ("a = 1\nb = (", "SyntaxError", "line 2"),
        ("input()", "EOFError", "EOF"),
        ("import sys; sys.exit()", "Exit", "exit"),
        ("raise KeyError('\\udcff')", "KeyError", "udcff"),
        ("ROOT.TH1F().Rebin(0)", "RootError", "Error in <TH1F::Rebin>"),
    ],
)
def test_python_errors_keep_the_session(root, code, kind, text):
    root.python("kept = 5")
    result = root.python(code)
    assert (result["ok"], result["error_type"]) == (False, kind)
    assert text in result["error"] and "retort_root" not in result["error"]
    assert root.python("kept")["value"] == "5"


def test_output_of_c_level_is_captured_in_order(root):
    result = root.python(
        "h = ROOT.TH1F('g', '', 20, -3, 3); h.FillRandom('gaus')\n"
        "print('first'); h.Print(); h.Fit('gaus');"
    )
    assert result["stdout"].startswith("first\nTH1.Print Name  = g") and "Chi2" in result["stdout"]
    assert root.cpp("g->GetEntries()")["value"] == "(double) 5000.0000"


@pytest.mark.parametrize(
    ("code", "stdout"),
    [
        (
            'TH1F *m = new TH1F("m", "", 10, 0, 10);\nfor (int i = 0; i < 5; i++) m->Fill(i);\n'
            'TCanvas *cm = new TCanvas("cm");\nm->Draw();\nstd::cout << m->GetMean();',
            "2",
        ),
        ("int a(){return 1;} int b(){return a()+1;} std::cout<<b();", "2"),
        ('int one = 1; int two = one + 1; int n_printed = printf("%d", two);', "2"),
        (
            "#include <numeric>\n#define COUNT 4\nusing Row = std::vector<int>;\n"
            "template <class T> T square(T x) { return x * x; }\n"
            "Row row(COUNT, 2); // }\n"
            "std::cout << square(std::accumulate(row.begin(), row.end(), 0));",
            "64",
        ),
        (
            "struct S { S(); int f(); static int c; int m; };\nS::S() : m{2} {}\n"
            "int S::f() { return c + m; }\nint S::c = 3;\n"
            "unsigned long long five() { return S().f(); }\nstd::cout << five();",
            "5",
        ),
        (
            "bool odd(int n);\nbool even(int n) { return n == 0 || odd(n - 1); }\n"
            "bool odd(int n) { return n != 0 && even(n - 1); }\n"
            "std::cout << even(10);",
            "1",
        ),
        (
            "int pick = 1;\n#if 0\nit's no code\n#elif 1\npick = 5;\n#else\npick = 6;\n#endif\n"
            "std::cout << pick;",
            "5",
        ),
        ("std::cout << R\"x(};\n#if)x\" << '{' << 1'000;", "};\n#if{1000"),
        ("\ufeffint crlf = 3;\r\n#define SEVEN \\\r\n 7\r\nstd::cout << crlf + SEVEN;\r\n", "10"),
    ],
    ids=[
        "histogram",
        "functions",
        "variables",
        "mixed",
        "members",
        "recursion",
        "conditions",
        "literals",
        "crlf",
    ],
)
def test_cpp_cells_run_and_run_again(root, code, stdout):
    for _ in range(2):
        result = root.cpp(code)
        assert (result["error"], result["stdout"]) == (None, stdout)


@pytest.mark.parametrize(
    ("code", "kind", "text"),
    [
        ("if (true) {", "ClingError", ":1: error: '{' is never closed"),
        ('int fine = 1;\nint also() { return 1; }\n\nint bad = "x";', "ClingError", ":4:5: error"),
        (
            "int fine = 1;\n\nunheard_of(fine);",
            "ClingError",
            ":3: error: use of undeclared identifier",
        ),
        ("int fine = 1;\nunheard_of + 1", "ClingError", ":2: error: use of undeclared identifier"),
        ('\n#include "absent.h"', "ClingError", ":2:10: fatal error"),
        (".L absent.C", "ClingError", "absent.C"),
        (".q", "Exit", ".q"),
        ('throw std::runtime_error("x");', "std::runtime_error", "x"),
        ("std::vector<int>().at(1)", "std::out_of_range", "range"),
        ('TFile::Open("missing.root");', "RootError", "missing.root does not exist"),
        (
            'for (int i = 0; i < 99; i++) Warning("w", "many"); Error("e", "one");',
            "RootError",
            "Error in <e>: one",
        ),
    ],
)
def test_cpp_errors(root, code, kind, text):
    result = root.cpp(code)
    assert (result["ok"], result["error_type"]) == (False, kind)
    assert text in result["error"]
    assert root.cpp("1 + 1")["value"] == "(int) 2"


def test_words_in_the_output_and_warnings_are_no_failure(root):
    result = root.cpp('std::cerr << "fit error: 0.1"; Warning("here", "careful");')
    assert result["ok"] and result["stderr"].startswith("fit error: 0.1")
    assert result["messages"] == [{"level": "Warning", "location": "here", "text": "careful"}]


def test_macros_load_and_run(root):
    for n in (8, 9):
        Path(root.log.parent, "loaded.C").write_text(f"int loaded() {{ return {n}; }}\n")
        assert root.cpp(".L loaded.C\nloaded()")["value"] == f"(int) {n}"
    Path(root.log.parent, "ran.C").write_text('void ran(const char *s) { printf("%s", s); }\n')
    Path(root.log.parent, "unnamed.C").write_text("{\nint from_unnamed = 4;\n}\n")
    assert root.cpp('.x ran.C("a b")\n.pwd')["stdout"].startswith("a bCurrent directory")
    assert root.cpp(".x unnamed.C\nfrom_unnamed")["value"] == "(int) 4"
    Path(root.log.parent, "wrong.C").write_text("void wrong() {\n  nothing_such();\n}\n")
    result = root.cpp(".x wrong.C")
    assert result["error_type"] == "ClingError" and "wrong.C:2:3" in result["error"]


@pytest.mark.once
def test_aclic_compiles_a_macro_that_outlives_a_crash(root):
    Path(root.log.parent, "fast.C").write_text("int fast(int *p) { return 2 * *p; }\n")
    assert root.cpp(".L fast.C+")["ok"] and Path(root.log.parent, "fast_C.so").exists()
    assert "fast(int*)" in root.cpp("fast((int *)8)")["error"]
    assert root.cpp("int four = 4; fast(&four)")["value"] == "(int) 8"


@pytest.mark.once
def test_a_compile_error_does_not_spoil_the_corrected_line(root):
    frame = 'auto hr = ROOT::RDataFrame(9).Define("x", "1.").Histo1D("x");'
    assert root.cpp(frame + "hr.DrawClone();")["error_type"] == "ClingError"
    result = root.cpp(frame + "hr->DrawClone();")
    assert result["ok"] and result["canvases"]


def test_python_sees_redefinitions(root):
    for n in (1, 2, 3):
        root.cpp(
            f"int version() {{ return {n}; }} double edges[] = {{{n}}};"
            f'auto named = new TNamed("n{n}", "");'
        )
        assert (
            root.python("ROOT.version(), ROOT.edges[0], ROOT.named.GetName()")["value"]
            == f"({n}, {n}.0, 'n{n}')"
        )
    root.cpp("int unseen() { return 1; }")
    root.cpp("int unseen() { return 2; }")
    assert root.python("ROOT.unseen()")["value"] == "2"


@pytest.mark.once
def test_globals_can_be_redefined_after_python_has_searched_them_all(root):
    for n in range(4):
        result = root.cpp(
            f"int plain = {n};\nenum Level {{ kLow = {n}, kHigh }};\n"
            f"auto closure = [] {{ return {n}; }};"
        )
        assert (result["ok"], result["stderr"]) == (True, "")
        assert root.python(f"hasattr(ROOT, 'missing{n}')")["value"] == "False"
    assert root.python("ROOT.plain, int(ROOT.kHigh), ROOT.closure()")["value"] == "(3, 4, 3)"


def test_a_cell_with_prototypes_can_be_edited(root):
    for n in (1, 2):
        result = root.cpp(
            f"int helper(int i);\nint work() {{ return helper(10); }}\n"
            f"int helper(int i) {{ return i + {n}; }}\nwork()"
        )
        assert (result["value"], result["messages"]) == (f"(int) {10 + n}", [])


@pytest.mark.parametrize(("size", "filler"), [(100_000_000, "x"), (12_000, "\\1"), (20_000, "é")])
def test_long_output_is_cut_and_kept(root, size, filler):
    result = root.python(
        f"import os; print('head' + '{filler}' * {size} + 'tail')\n"
        "os.write(2, b'\\xff\\0' * 9000); 'v' * 99999"
    )
    assert len(root.result["content"][0]["text"].encode()) < 10_000
    assert result["stdout"].startswith("head") and result["stdout"].endswith("tail\n")
    assert result["stderr"].startswith("\ufffd")
    kept = Path(result["output_file"])
    assert len(kept.read_text()) == size + 9 and str(kept) in result["stdout"]
    kept.unlink()
    assert peak_megabytes(root.process.pid) < 30 or SANITIZED


def test_a_progress_bar_leaves_only_its_last_state(root):
    result = root.python(
        "print('a\\rb\\r')\nfor i in range(101): print(f'\\r{i}%', end='')\nprint()"
    )
    assert result["stdout"] == "a\rb\r\n100%\n"


def test_lines_arrive_as_progress_while_the_cell_runs(root):
    gate = root.log.parent / "gate"
    call = root.start_call(
        "root_cpp",
        code=f'std::cout << "waiting\\n";'
        f"while (gSystem->AccessPathName({json.dumps(str(gate))})) gSystem->Sleep(10);",
    )
    root.wait_for_progress("waiting")
    assert "tools" in root.request("tools/list")["result"]
    gate.touch()
    assert root.finish_call(call)["stdout"] == "waiting\n"


def test_cells_queue_in_order_and_can_be_cancelled(root):
    root.python("order = []")
    running = root.start_call(
        "root_python", code="order += [9]\nprint('looping')\nwhile True: pass"
    )
    calls = [root.start_call("root_python", code=f"order.append({i})") for i in range(4)]
    root.wait_for_progress("looping")
    root.cancel(calls[1])
    root.cancel(running)
    assert root.python("order")["value"] == "[0, 2, 3]"
    assert running not in root.replies and calls[1] not in root.replies


@needs_shared
@pytest.mark.once
def test_the_dimuon_mass(root):
    result = root.python(
        f"ROOT.RDataFrame('events', '{DATA}/root/uproot-Zmumu.root').Mean('M').GetValue()"
    )
    assert float(result["value"]) == pytest.approx(80.205934, abs=1e-6)
