"""root_inspect and root_histogram, against numpy and against ROOT's other ways of reading."""

import json
import random

import jsonschema
import numpy as np
import pytest
from support import DATA, needs_shared

# Nearly all of their time is spent in ROOT.
pytestmark = pytest.mark.once

N = 500
X = np.random.default_rng(1).normal(5, 2, N)
MAKE = f"""
const std::vector<double> xs = {{{", ".join(map(str, X))}}};
{{
    TFile file("made.root", "RECREATE");
    TTree tree("tree", "a tree");
    double x, gap; int n; float pt[3]; std::vector<float> v; std::string word; ULong64_t big;
    struct {{ int a, b; }} pair; TAttLine line; Char_t small;
    tree.Branch("x", &x); tree.Branch("gap", &gap); tree.Branch("n", &n);
    tree.Branch("pt", pt, "pt[n]/F"); tree.Branch("v", &v); tree.Branch("word", &word);
    tree.Branch("big", &big); tree.Branch("pair", &pair, "a/I:b/I");
    tree.Branch("x-n", &gap, "d/D");
    tree.Branch("line", &line); tree.Branch("small", &small);
    for (int i = 0; i < {N}; i++) {{
        x = xs[i]; gap = i % 5 ? 1 : NAN; n = i % 4; word = i % 2 ? "n" : "even"; big = -1 - i;
        for (int k = 0; k < n; k++) pt[k] = i + k;
        v.assign(pt, pt + n); pair = {{i, -i}}; line.SetLineWidth(n); small = -3;
        tree.Fill();
    }}
    tree.Write();
    file.mkdir("a/b"); file.cd("a/b");
    TH1D h("h", "caf\\xe9", 2, 0, 2); h.Write(); h.Fill(0.5); h.Fill(1.5, 3); h.Fill(9); h.Write();
    TProfile p("p", "", 1, 0, 1); p.Fill(0.5, 2); p.Fill(0.5, 4); p.Write();
    TH2Poly poly; poly.AddBin(0, 0, 1, 1); poly.Write("poly");
    TGraph g(1); g.SetPoint(0, 1, 2); g.Write("g");
    file.mkdir("many")->cd();
    for (int i = 0; i < 400; i++) TNamed(Form("key%d", i), "").Write();
}}
"""
ADD_TUPLE = """
import shutil
options = ROOT.RDF.RSnapshotOptions()
options.fOutputFormat = ROOT.RDF.ESnapshotOutputFormat.kRNTuple
options.fMode = "UPDATE"
frame = ROOT.RDataFrame("tree", shutil.copy("made.root", "copy.root")).Range(0)
frame.Snapshot("tuple", "made.root", ["x", "n", "v", "word", "small"], options)
frame.Range(1, 1).Snapshot("empty", "made.root", ["x"], options)
del frame
"""
ELEMENTS = np.array([i + k for i in range(N) for k in range(i % 4)])
BOTH = pytest.mark.parametrize("table", ["tree", "tuple"])


@pytest.fixture(scope="module")
def root(root):
    for result in root.cpp(MAKE), root.python(ADD_TUPLE):
        assert result["ok"], result
    tools = {tool["name"]: tool for tool in root.request("tools/list")["result"]["tools"]}
    root.inspect_schema = tools["root_inspect"]["outputSchema"]
    return root


def inspect(server, path="made.root", **arguments):
    result = server.call("root_inspect", path=path and str(path), **arguments)
    assert len(server.result["content"][0]["text"].encode()) < 10_000
    jsonschema.validate(server.result["structuredContent"], server.inspect_schema)
    return result


def all_pages(server, key, **arguments):
    rows, offset = [], 0
    while offset is not None:
        result = inspect(server, offset=offset, **arguments)
        rows, offset = rows + result[key], result.get("next_offset")
    assert len(rows) == result["total"]
    return {row["name"]: row for row in rows}


def histogram(server, expression, path="made.root", tree="tree", **arguments):
    return server.call(
        "root_histogram", path=str(path), tree=tree, expression=expression, **arguments
    )


def test_keys(root):
    keys = all_pages(root, "keys")
    assert len(keys) == 410 and keys["tree"]["entries"] == N and keys["a/b/h"]["class"] == "TH1D"
    assert [key["name"] for key in inspect(root, object="a")["keys"]] == ["a/b"] + [
        f"a/b/{name}" for name in ("h", "p", "poly", "g")
    ]
    assert inspect(root, filter="TUPLE, many/key39?")["total"] == 11


def test_histograms_and_graphs(root):
    h = inspect(root, object="a/b/h")
    assert (h["entries"], h["mean"], h["counts"], h["overflow"]) == (3, 1.25, [1, 3], 1)
    assert h["title"].startswith("caf") and inspect(root, object="a/b/h;1")["entries"] == 0
    assert inspect(root, object="a/b/p")["bin_means"] == [3]
    assert inspect(root, object="a/b/poly")["n_bins"] == 1
    assert inspect(root, object="a/b/g")["first_points"] == [[1, 2]]


@BOTH
def test_columns(root, table):
    columns = all_pages(root, "columns", object=table)
    for name, values in [("x", X), ("v", ELEMENTS)]:
        found = [columns[name][key] for key in ("min", "max", "mean", "std_dev", "sum")]
        expected = [values.min(), values.max(), values.mean(), values.std(), values.sum()]
        assert found == pytest.approx(expected, rel=1e-8)
    assert columns["v"]["first"] == [[], [1], [2, 3]] and columns["v"]["count"] == len(ELEMENTS)
    assert columns["word"]["first"] == ["even", "n", "even"] and columns["small"]["mean"] == -3
    result = inspect(root, object=table, filter="n", max_entries=3, rows=5)
    column = result["columns"][0]
    assert (result["entries"], result["statistics_from_entries"]) == (N, 3)
    assert (column["sum"], column["first"]) == (3, [0, 1, 2, 3, 0])


def test_awkward_columns(root):
    columns = all_pages(root, "columns", object="tree")
    assert (columns["gap"]["not_finite"], columns["gap"]["mean"]) == (N / 5, 1)
    assert (columns["pt"]["type"], columns["pt"]["sum"]) == ("Float_t[n]", ELEMENTS.sum())
    assert columns["big"]["first"][1] == str(2**64 - 2) and columns["pair.b"]["min"] == 1 - N
    assert columns["line.fLineWidth"]["mean"] == 1.5
    assert columns["x-n"]["not_finite"] == N / 5 and set(columns["line"]) == {"name", "type"}


def test_the_session(root):
    root.python("import numpy; array = numpy.ones(3); lazy = ROOT.RDataFrame(1).Count()")
    root.python("open_one = ROOT.TFile('open.root', 'RECREATE'); canvas = ROOT.TCanvas('mine')")
    root.python("function = ROOT.TMath.Erf")
    root.python("globals().update({f'v{i}': i for i in range(300)})")
    variables = all_pages(root, "variables", path=None)
    assert variables["array"]["shape"] == [3] and variables["v299"]["value"] == "299"
    assert variables["xs"]["declared"].startswith("const std::vector<double> xs = {")
    histogram(root, "x", fit="gaus")
    result = inspect(root, None)
    assert result["files"] == [{"name": "open.root", "writable": True}]
    assert result["canvases"][0]["name"] == "mine" and len(root.result["content"]) == 1
    undisturbed = (
        "lazy.IsReady(), ROOT.gDirectory.GetName(), ROOT.gPad.GetName(), open_one.GetNkeys()"
    )
    assert root.python(undisturbed)["value"] == "(False, 'open.root', 'mine', 0)"


@BOTH
def test_counts_cuts_and_weights(root, table):
    n = np.arange(N) % 4
    result = histogram(root, "x", tree=table, cut="n", weight="n / 2", bins=8, min=1, max=9)
    counts, _ = np.histogram(X, 8, (1, 9), weights=n / 2)
    assert result["counts"] == list(counts) and result["entries"] == np.count_nonzero(n)
    assert result["underflow"] == (n / 2)[X < 1].sum() and "messages" not in result
    assert root.result["content"][1]["type"] == "image"
    result = histogram(root, "v", tree=table, cut='v > 99 && word == "n"')
    chosen = [i + k for i in range(1, N, 2) for k in range(i % 4) if i + k > 99]
    assert (result["integral"], result["mean"]) == (len(chosen), pytest.approx(np.mean(chosen)))
    assert histogram(root, "v[2]", tree=table)["entries"] == N / 4
    assert histogram(root, "Length$(v)", tree=table)["counts"] == [N / 4] * 4
    result = histogram(root, "n > 1 ? 1 : 0 : TMath::Abs(x)", tree=table)
    assert (result["mean_x"], result["mean_y"]) == pytest.approx((abs(X).mean(), 0.5))
    assert result["out_of_range"] == 0


def test_fits(root):
    for start in ({}, {"fit": "[0] * exp(-0.5 * ((x - [1]) / [2])^2)", "fit_start": [9, 4, 1]}):
        arguments = {"fit": "gaus", "likelihood": True, "min": -5, "max": 15, "bins": 200} | start
        fit = histogram(root, "x", **arguments)["fit"]
        _, mean, sigma = fit["parameters"]
        assert fit["converged"] and fit["status"] == 0
        assert (mean["value"], sigma["value"]) == pytest.approx((X.mean(), X.std()), abs=0.01)
        assert mean["error"] == pytest.approx(X.std() / N**0.5, rel=0.02)
    result = histogram(root, "x", fit="pol1", fit_min=2, fit_max=5, min=0, max=10, bins=20)
    centres, counts = np.arange(2.25, 5, 0.5), np.array(result["counts"][4:10])
    line = np.polyfit(centres, counts, 1, w=counts**-0.5)[::-1]
    assert [p["value"] for p in result["fit"]["parameters"]] == pytest.approx(line, rel=1e-5)
    assert histogram(root, "sin(Entry$):x", fit="xygaus", bins=8, bins_y=8)["fit"]["ndf"] > 5


def test_what_may_mislead_is_said(root):
    for arguments, text in [
        ({"expression": "gap"}, "100 values or weights were NaN"),
        ({"expression": "x", "cut": "x > 99"}, "nothing passed"),
        ({"expression": "x", "fit": "gaus", "fit_min": 50, "fit_max": 60}, "nothing to fit"),
        ({"expression": "x", "fit": "[0] * [1]", "fit_start": [1, 1]}, "the fit "),
    ]:
        assert text in json.dumps(histogram(root, **arguments)["messages"])


@pytest.mark.parametrize(
    ("tool", "arguments", "text"),
    [
        ("inspect", {"path": "absent.root"}, "cannot open absent.root"),
        ("inspect", {"path": "server.log"}, "cannot open"),
        ("inspect", {"object": "tre"}, "use one of: tree"),
        ("inspect", {"object": "a/b/h;7"}, "no key"),
        ("inspect", {"object": "tree", "rows": 21}, "at most 20"),
        ("inspect", {"rows": 1}, "means nothing"),
        ("histogram", {"expression": "x", "tree": None}, "tree, tuple, empty"),
        ("histogram", {"expression": "x", "tree": "a/b/h"}, "is no TTree"),
        ("histogram", {"expression": "sqrt(ptt)"}, "for ptt, use one of: pt"),
        ("histogram", {"expression": "x", "cut": "x >"}, "the cut"),
        ("histogram", {"expression": "x", "tree": "empty"}, "no entries"),
        ("histogram", {"expression": "word"}, "not a number"),
        ("histogram", {"expression": "x:x:x"}, "x or y:x"),
        ("histogram", {"expression": "x", "min": 99}, "min below max"),
        ("histogram", {"expression": "x", "bins": 10**12}, "at most"),
        ("histogram", {"expression": "x", "bins_y": 3}, "means nothing"),
        ("histogram", {"expression": "x", "fit": "nothing_such(x)"}, "cannot fit"),
        ("histogram", {"expression": "x", "fit": "gaus(0)+pol0(3)"}, "4 starting values"),
    ],
)
def test_refusals(root, tool, arguments, text):
    usual = {"path": "made.root"} | ({"tree": "tree"} if tool == "histogram" else {})
    result = root.call(f"root_{tool}", **usual | arguments)
    assert result["error_type"] == "InputError" and root.result["isError"]
    assert text in result["error"] and "; recover: " in result["error"]


@needs_shared
def test_the_check_numbers_of_real_files(root):
    result = histogram(root, "M", DATA / "root/uproot-Zmumu.root", None)
    assert (result["entries"], result["mean"]) == (2304, pytest.approx(80.205934, abs=1e-6))
    nano = DATA / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    columns = all_pages(root, "columns", path=nano, object="Events")
    assert len(columns) == 947 and columns["nJet"]["sum"] == 537
    assert columns["Jet_pt"]["mean"] == pytest.approx(31.258133, abs=1e-6)
    assert all("mean" in column or column["count"] == 0 for column in columns.values())
    staff = inspect(root, DATA / "root/ntpl001_staff_rntuple_v1-0-0-0.root", object="Staff")
    assert staff["entries"] == 3354
    assert [c["sum"] for c in staff["columns"] if c["name"] == "Cost"] == [29083929]
    one = inspect(root, DATA / "root/uproot-histograms.root", object="one")
    assert (one["entries"], one["mean"]) == (10000, pytest.approx(0.0081875, abs=1e-7))


@BOTH
def test_a_title_and_a_name_that_root_would_expand(root, table):
    name = "$HOME [1]#?.root"
    assert root.python(f"shutil.copy('made.root', {name!r})")["ok"]
    made = root.call("root_histogram", path=name, tree=table, expression="x", title="T;m;N")
    assert made["entries"] == N and made["x_axis"]["title"] == "m"


EVENTS = """
import numpy as np
for name, first in ("part1.root", 0), ("part2.root", 100):
    frame = ROOT.RDataFrame(100).Define("i", f"int(rdfentry_) + {first}")
    for column, code in {
        "nMuon": "i % 3", "Muon_pt": "ROOT::RVecF(nMuon, i % 50)", "nJet": "i % 4",
        "Jet_pt": "ROOT::RVecF(nJet, i % 60)", "MET_pt": "i % 7 + 0.5", "w": "100. * (1 + i % 2)",
        "stamp": "1e9 + (i % 2 ? 1 : -1)",
    }.items():
        frame = frame.Define(column, code)
    frame.Snapshot("Events", name)
with ROOT.TFile("long.root", "RECREATE"):
    ROOT.gROOT.ProcessLine('''{ TNtupleD t("t", "", "i");
        for (double i = 0; i < 1300000; i++) t.Fill(&i);
        t.Write(); }''')
ROOT.gInterpreter.Declare('''#include <ROOT/RNTupleWriter.hxx>
void write_tuple() {
    auto model = ROOT::RNTupleModel::Create();
    auto pt = model->MakeField<std::vector<float>>("Aux:pt");
    auto pair = model->MakeField<std::array<short, 2>>("pair");
    model->AddProjectedField(
        std::make_unique<ROOT::RField<ROOT::RNTupleCardinality<std::uint32_t>>>("nMuon"),
        [](const std::string &) { return "Aux:pt"; });
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "tuple.root");
    for (short i = 0; i < 9; i++) { pt->assign(i % 3, i); *pair = {i, -1}; writer->Fill(); }
}''')
ROOT.write_tuple()
"""
ENTRY = np.arange(200)
N_MUONS, N_JETS, MET, WEIGHT = ENTRY % 3, ENTRY % 4, ENTRY % 7 + 0.5, 100.0 * (1 + ENTRY % 2)


@pytest.fixture(scope="module")
def events(root):
    assert root.python(EVENTS)["error"] is None
    return lambda expression="MET_pt", **more: root.call(
        "root_histogram", **{"path": "part?.root", "expression": expression} | more
    )


def test_cuts_mean_what_an_analyst_means(events):
    passes = (N_MUONS == 0) | (ENTRY % 50 > 30)
    for cut in "nMuon==0 || Muon_pt[0]>30", "Muon_pt[0]>30 || nMuon==0", "nMuon==0 || Muon_pt>30":
        assert events(cut=cut)["entries"] == passes.sum()
    has_jet = (N_JETS > 0) & (ENTRY % 60 > 30)
    result = events(cut="Jet_pt>30 && nMuon", weight="w")
    assert result["entries"] == (has_jet & (N_MUONS > 0)).sum() and result["n_files"] == 2
    flow = [(row["entries"], row["sum_of_weights"]) for row in result["cut_flow"]]
    steps = ENTRY >= 0, has_jet, has_jet & (N_MUONS > 0)
    assert flow == [(step.sum(), WEIGHT[step].sum()) for step in steps]
    assert events("Jet_pt", cut="Jet_pt>30")["entries"] == N_JETS[has_jet].sum()
    assert events(cut="2 < MET_pt <= 4.5")["entries"] == ((MET > 2) & (MET <= 4.5)).sum()
    for wrong, text in [
        ({"cut": "w*(nJet>1)"}, "as `weight`"),
        ({"cut": "nMuon>0 && w*(nJet>1)"}, "as `weight`"),
        ({"expression": "Jet_pt", "cut": "Muon_pt>20"}, "different lengths"),
        ({"weight": "Jet_pt"}, "the weight is an array"),
        ({"path": "part?.rot"}, "no file matches"),
        ({"path": None, "paths": ["part1.root", "long.root"]}, "in long.root, "),
        ({"overlay": [{"bins": 3}]}, "cannot have bins"),
        ({"keep": "a;b"}, "cannot be a variable"),
    ]:
        assert text in events(**wrong)["error"]


def test_a_cut_follows_the_sessions_variables_and_functions(root, events):
    for n in (1, 2):
        root.cpp(f"int fewest = {n}; bool is_high(double met) {{ return met > fewest + {n}; }}")
        found = events(cut="nJet > fewest && is_high(MET_pt)")["entries"]
        assert found == ((n < N_JETS) & (2 * n < MET)).sum()


def test_random_expressions_agree_with_tree_draw(root, events):
    rng = random.Random(1)

    def term(depth):
        if depth == 0:
            return rng.choice(
                ["MET_pt", "nJet", "2", "Sum$(Jet_pt)", "Max$(Jet_pt)", "Alt$(Muon_pt[1],3)"]
            )
        a, b = term(depth - 1), term(rng.randrange(depth))
        mark = rng.choice(["+", "-", "*", "<", ">=", "==", "&&", "||"])
        return rng.choice([f"({a}{mark}{b})", f"{a}*2+{b}", f"abs({a})", f"(!({a}))", f"({a})^2"])

    for text in [term(3) for _ in range(12)] + [
        "-MET_pt^2",
        "nJet%3+(nJet&2)",
        "Jet_pt*nMuon+Iteration$",
    ]:
        drawn = root.python(
            f"with ROOT.TFile('part1.root') as f: t = f['Events']; "
            f"n = t.Draw({text!r}, '', 'goff'); print(n, sum(t.GetV1()[k] for k in range(n)) / n)"
        )["stdout"].split()
        result = events(text, path="part1.root")
        assert [result["entries"], result["mean"]] == pytest.approx(list(map(float, drawn))), text


def test_errors_overlays_ratios_and_a_kept_histogram(root, events):
    binning = {"bins": 7, "min": 0, "max": 7}
    result = events(**binning, overlay=[{"cut": "nJet>1"}, {"weight": "w"}], ratio=True, keep="met")
    total, passed = (np.histogram(MET[c], 7, (0, 7))[0] for c in (ENTRY >= 0, N_JETS > 1))
    selected, weighted = result["overlays"]
    assert selected["ratio"] == pytest.approx(passed / total, rel=1e-3)
    binomial = np.sqrt(passed * (1 - passed / total)) / total
    assert selected["ratio_errors"] == pytest.approx(binomial, rel=1e-3)
    squares = np.histogram(MET, 7, (0, 7), weights=WEIGHT**2)[0]
    assert weighted["errors"] == pytest.approx(np.sqrt(squares), rel=1e-3)
    assert root.python("met.Integral(), met_1.Integral()")["value"] == "(200.0, 100.0)"
    (scaled,) = events(overlay=[{"path": "part1.root"}], normalize=True, keep="met")["overlays"]
    assert (scaled["scaled_by"], scaled["label"]) == (2, "part1.root")
    assert root.cpp("(int)met_1->GetEntries()")["value"] == "(int) 100"


def test_a_ratios_errors_allow_for_the_entries_that_both_have(events):
    def summed(weights):
        return np.histogram(MET, 7, (0, 7), weights=weights)[0]

    overlays = [{"cut": "nMuon==0 || Muon_pt>30", "weight": "w"}, {"cut": "Jet_pt>30"}]
    result = events(cut="Jet_pt>10", bins=7, min=0, max=7, overlay=overlays, ratio=True)
    first, tighter = (1.0 * (N_JETS > 0) * (least < ENTRY % 60) for least in (10, 30))
    other = WEIGHT * ((N_MUONS == 0) | (ENTRY % 50 > 30))
    for overlay, weights in zip(result["overlays"], [other, tighter], strict=True):
        ratio = summed(weights) / summed(first)
        residuals = weights - ratio[ENTRY % 7] * first  # each entry's pull on its bin's ratio
        errors = np.sqrt(summed(residuals**2)) / summed(first)
        assert overlay["ratio_errors"] == pytest.approx(errors, rel=1e-3)


def test_large_weights_and_large_values(events):
    result = events(weight="w", bins=7, min=0, max=7, fit="pol0", likelihood=True)
    counts, errors = np.array(result["counts"]), np.array(result["errors"])
    chi2 = (((counts - result["fit"]["parameters"][0]["value"]) / errors) ** 2).sum()
    assert result["fit"]["chi2"] == pytest.approx(chi2, rel=1e-2)
    result = events("stamp")
    assert (result["mean"], result["std_dev"]) == (1e9, 1)


def test_statistics_cover_all_entries_and_collections_are_named(root, events):
    (column,) = inspect(root, "long.root", object="t")["columns"]
    assert (column["max"], column["sum"]) == (1_299_999, pytest.approx(sum(range(1_300_000))))
    collections = inspect(root, "part1.root", object="Events")["collections"]
    assert collections == [{"name": n, "n_columns": 1, "count": f"n{n}"} for n in ("Muon", "Jet")]


def test_an_rntuple_with_colons_counts_and_arrays(root, events):
    columns = all_pages(root, "columns", path="tuple.root", object="Events")
    assert (columns["Aux:pt"]["sum"], columns["nMuon"]["sum"]) == (1 + 4 + 7 + 2 * (2 + 5 + 8), 9)
    assert columns["pair"]["first"][2] == [2, -1]
    result = events("pair[0]:Aux:pt[1]", path="tuple.root", cut="nMuon==2")
    assert (result["entries"], result["mean_x"], result["mean_y"]) == (3, 5, 5)


def test_a_workspace(root):
    root.python(
        "w = ROOT.RooWorkspace('w'); w.factory('Gaussian::peak(m[0,9],mean[4,0,9],2)')\n"
        "w.Import(w['peak'].generate({w['m']}, 50)); w.writeToFile('w.root')"
    )
    members = all_pages(root, "members", path="w.root", object="w")
    assert members["peak"]["uses"][:2] == ["m", "mean"] and members["peakData"]["entries"] == 50
    assert [members["mean"][key] for key in ("value", "min", "max", "constant")] == [4, 0, 9, False]


@needs_shared
def test_cuts_on_a_real_nanoaod(root):
    nano = DATA / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    for cut, n_events in ("nMuon==0 || Muon_pt[0]>30", 185), ("Jet_pt>30", 120):
        assert histogram(root, "MET_pt", nano, "Events", cut=cut)["entries"] == n_events
    assert (
        "as `weight`"
        in histogram(root, "MET_pt", nano, "Events", cut="genWeight*(nJet>1)")["error"]
    )
