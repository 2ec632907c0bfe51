"""Whatever a cell does to its process, the session goes on from the cell before."""

import importlib.util
import os
import random
import signal
from pathlib import Path

import pytest
from support import eventually, is_alive, need

SEGFAULT = "*(int*)0 = 1;"
SPOIL = {"cpp": "counter = -1; hist.Fill(0.5); ", "python": "number = -1; ROOT.hist.Fill(0.5)\n"}
STATE = "number, ROOT.counter, ROOT.hist.GetEntries()"
OVERFLOW = "int deep(int i) { volatile int a[99]; a[0] = i; return deep(i + 1) + a[0]; } deep(1);"


@pytest.fixture(scope="module")
def root(root):
    assert root.cpp('int counter = 2; TH1D hist("hist", "", 10, 0, 1); hist.Fill(0.1);')["ok"]
    assert root.python("import ctypes, os, random, sys, time\nnumber = 1")["ok"]
    return root


def crash(server, code=""):
    result = server.python(f"{code}\nimport os; os.abort()")
    assert (result["error_type"], result["state"]) == ("Crash", "rolled_back"), result
    return " ".join(result.get("not_restored", []))


def value(server, code):
    result = server.python(code)
    assert result["ok"], result
    return result["value"]


@pytest.mark.parametrize(
    ("language", "code", "kind", "texts"),
    [
        ("cpp", SEGFAULT, "Crash", ["SIGSEGV", ", line 1"]),
        ("cpp", "abort();", "Crash", ["SIGABRT"]),
        ("cpp", OVERFLOW, "Crash", ["SIGSEGV"]),
        ("cpp", "exit(0);", "Exit", ["status 0"]),
        ("cpp", "void f() {}\nint wrong = nullptr;", "ClingError", [":2:5: error"]),
        ("cpp", "for (;;) gSystem->Sleep(10);", "Timeout", ["0.2 s", "::Sleep("]),
        ("python", "ctypes.string_at(0)", "Crash", ["SIGSEGV", ">, line 2"]),
        ("python", "os.kill(os.getpid(), 9)", "Crash", ["SIGKILL", "memory"]),
        ("python", "sys.exit()", "Exit", ["exit"]),
        ("python", "os._exit(3)", "Exit", ["status 3"]),
        ("python", "while True: pass", "Timeout", ["line 2", "while True"]),
        ("python", "try: time.sleep(99)\nexcept BaseException: pass", "Timeout", ["0.2 s"]),
        ("python", "os.write(3, b'nonsense\\n'); time.sleep(99)", "Crash", ["SIGKILL"]),
    ],
)
def test_a_fatal_cell_is_undone(root, language, code, kind, texts):
    timeout = 0.2 if kind == "Timeout" else 100
    result = root.call(f"root_{language}", code=SPOIL[language] + code, timeout_seconds=timeout)
    assert (result["error_type"], result["state"]) == (kind, "rolled_back")
    assert result["timed_out"] == (kind == "Timeout") and root.result["isError"]
    assert all(text in result["error"] for text in texts) and "not_restored" not in result
    assert value(root, STATE) == "(1, 2, 1.0)"


def test_a_cell_that_does_not_compile_leaves_nothing(root):
    assert root.cpp("int early = 1; int f1() { return 1; } int late = nullptr;")["state"]
    assert value(root, "hasattr(ROOT, 'early'), hasattr(ROOT, 'f1')") == "(False, False)"
    assert root.cpp("int absent(); absent();")["error_type"] == "ClingError"
    assert root.cpp("int absent() { return 3; } absent()")["value"] == "(int) 3"


def test_what_no_caller_saw_is_told_with_the_next_cell(root):
    call = root.start_call("root_python", code="number = 5; print('asleep'); time.sleep(99)")
    root.wait_for_progress("asleep")
    root.cancel(call)
    result = root.python("number")
    assert (result["value"], result["state"]) == ("1", "rolled_back")
    assert "cancelled" in result["messages"][0]["text"]
    pid = int(value(root, "os.getpid()"))
    root.cpp("{")  # it does not run, but is answered only once the cell before has been saved
    os.kill(pid, signal.SIGKILL)
    result = eventually(lambda: "state" in (r := root.call("root_session", action="wait")) and r)
    assert result["state"] == "rolled_back" and "SIGKILL" in result["messages"][0]["text"]
    assert value(root, STATE) == "(1, 2, 1.0)"


def test_a_finished_cell_that_could_not_be_saved_is_named(root):
    value(root, "number = 9; os.register_at_fork(before=os.abort)")
    result = eventually(lambda: "state" in (r := root.call("root_session", action="wait")) and r)
    assert "had finished and was not yet saved" in result["messages"][0]["text"]
    assert value(root, STATE) == "(1, 2, 1.0)"


def test_a_standby_that_is_killed_is_replaced(root):
    root.cpp("{")
    *_, standby = eventually(lambda: len(pids := root.descendants()) == 3 and pids)
    os.kill(standby, signal.SIGKILL)
    eventually(lambda: not is_alive(standby))
    crash(root, "number = 9")
    assert value(root, STATE) == "(1, 2, 1.0)"


def test_random_numbers_and_file_offsets_go_back(root):
    (root.log.parent / "digits").write_text("0123456789")
    draw = "random.random(), ROOT.gRandom.Rndm(), os.read(fd, 2)"
    prepare = "random.seed(1); ROOT.gRandom.SetSeed(1); fd = os.open('digits', 0); os.read(fd, 2)"
    value(root, prepare)
    expected = value(root, draw)
    value(root, prepare)
    crash(root, draw)
    assert value(root, draw) == expected and "b'23'" in expected


def test_programs_that_the_undone_cell_started_are_ended(root):
    value(root, "import subprocess; old = subprocess.Popen(['sleep', '1000'])")
    old = value(root, "old.pid")
    new = root.python("print(subprocess.Popen(['sleep', '1000']).pid); os.abort()")["stdout"]
    eventually(lambda: int(new) not in root.descendants())
    assert int(old) in root.descendants()
    value(root, "os.kill(old.pid, 9)")


def keys(server, path):
    result = server.call("root_inspect", path=path)
    assert result["ok"] and "messages" not in result, result
    return [key["name"] for key in result["keys"]]


@pytest.mark.once
@pytest.mark.parametrize("mode", ["RECREATE", "UPDATE"])
@pytest.mark.parametrize(
    ("fatal", "written"),
    [
        ("", None),
        ("ROOT.TNamed('b', 'x' * 999).Write()", []),
        ("ROOT.TNamed('b', '').Write(); out.Close()", ["b"]),
    ],
)
def test_a_root_file_is_not_damaged(root, mode, fatal, written):
    value(root, "with ROOT.TFile('out.root', 'RECREATE'): ROOT.TNamed('old', '').Write()")
    value(root, f"out = ROOT.TFile('out.root', '{mode}'); ROOT.TNamed('a', '').Write()")
    notes = crash(root, fatal)
    assert ("out.root was written to" in notes) == (written is not None)
    if written is not None:
        value(root, "out.Close(); out = ROOT.TFile('out.root', 'UPDATE')")
    value(root, "ROOT.TNamed('c', '').Write(); out.Close()")
    assert keys(root, "out.root") == ["old"] * (mode == "UPDATE") + ["a", *(written or []), "c"]


@pytest.mark.once
def test_a_tree_that_is_being_filled_goes_on(root):
    fill = "for (int i = 0; i < 50000; i++) { x = i; tree->Fill(); }"
    opening = 'TFile file("tree.root", "RECREATE"); auto tree = new TTree("t", ""); double x;'
    assert root.cpp(opening + 'tree->Branch("x", &x);' + fill)["ok"]
    assert "not_restored" not in root.cpp(SEGFAULT)
    assert root.cpp(fill)["ok"]
    assert "tree.root" in root.cpp(fill + "abort();")["not_restored"][0]
    rescue = 'TFile other("other.root", "RECREATE"); tree->CloneTree()->Write(); other.Close();'
    assert root.cpp(rescue + "file.Close();")["ok"]
    (column,) = root.call("root_inspect", path="other.root", object="t")["columns"]
    assert column["sum"] == 2 * sum(range(50000))


def test_a_stale_buffer_is_not_written_over_a_text_file(root):
    value(root, "text = open('notes.txt', 'w'); text.write('one ')")
    assert "notes.txt" in crash(root, "text.write('two'); text.close()")
    assert root.python("text.close()")["error_type"] == "OSError"
    assert (root.log.parent / "notes.txt").read_text() == "one two"


@pytest.mark.once
def test_frames_threads_and_numpy_work_afterwards(serve, with_root):
    server = serve(env={"ROOT_MAX_THREADS": "2", "OMP_NUM_THREADS": "2"})
    assert server.cpp(
        """#include <set>
        #include <thread>
        ROOT::EnableImplicitMT(2);
        auto frame = ROOT::RDataFrame(400).Define("thread", [] {
            usleep(1000);
            return std::hash<std::thread::id>()(std::this_thread::get_id());
        });
        int n_threads() {
            const auto ids = *frame.Take<std::size_t>("thread");
            return ids.size() == 400 ? std::set(ids.begin(), ids.end()).size() : 0;
        }"""
    )["ok"]
    work = "import numpy as np; a = np.ones((300, 300)); ROOT.n_threads(), float((a @ a).sum())"
    expected = value(server, work)
    assert expected == f"({min(2, len(os.sched_getaffinity(0)))}, 27000000.0)"
    for _ in range(2):
        crash(server, work)
        assert value(server, work) == expected


def test_threads_that_are_gone_are_named(root):
    value(root, "import threading")
    value(root, "threading.Thread(target=time.sleep, args=[999], name='mine', daemon=True).start()")
    assert "gone: mine" in crash(root)


CLUSTER = {
    "n_workers": 1,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
}
DISTRIBUTED_SUM = """
frame = ROOT.RDataFrame(1000, executor=client, npartitions=2)
total = frame.Define("x", "(double)rdfentry_").Sum("x")
total.GetValue()
"""


@pytest.mark.once
def test_distributed_frames_on_dask(serve, with_root):
    need(importlib.util.find_spec("distributed"), "Dask")
    from distributed import LocalCluster

    server = serve()
    with LocalCluster(**CLUSTER) as cluster:
        connect = f"import distributed; client = distributed.Client('{cluster.scheduler_address}')"
        assert value(server, connect + DISTRIBUTED_SUM) == "499500.0"
        assert server.cpp("int typing_error = ;")["error_type"] == "ClingError"
        assert value(server, "client.status") == "'running'"
        assert "create a new Client" in crash(server)
        assert value(server, "total.GetValue()") == "499500.0"
        assert "create a new Client" in server.python("frame.Count().GetValue()")["error"]
        assert value(server, connect + DISTRIBUTED_SUM) == "499500.0"
        value(server, "client.close()")
    for _ in range(2):  # a cluster that a cell starts goes with the worker, and can be made again
        own = f"client = distributed.Client(distributed.LocalCluster(**{CLUSTER}))"
        assert value(server, f"{own}\nclient.submit(abs, -1).result()") == "1"
        pid = int(value(server, "import os; client.submit(os.getpid).result()"))
        assert "a new cluster" in crash(server)
        eventually(lambda pid=pid: not is_alive(pid))


def good_cell(rng):
    n = rng.randrange(1000)
    return rng.choice(
        [
            ("python", f"log.append({n} + random.random())"),
            ("python", f"v{n % 7} = sum(log) * {n}"),
            ("python", "ROOT.h.Fill(ROOT.gRandom.Gaus(), ROOT.total % 5)"),
            ("python", f"journal.write(b'{n} ')"),
            ("cpp", f"total = (31 * total + step()) % 100003; h.Fill({n} / 500.);"),
            ("cpp", f"int step() {{ return {n}; }}"),
        ]
    )


def bad_cell(rng):
    """It changes the state, and then fails."""
    language, code = good_cell(rng)
    if language == "cpp":
        return language, code + rng.choice([SEGFAULT, "abort();", "_exit(1);", "void g() { ? }"])
    endings = ["os.kill(os.getpid(), 9)", "sys.exit(1)", "print('kill', os.getpid()); sleep()"]
    return language, "log.append(0)\n" + rng.choice([*endings, "print('cancel'); sleep()"])


def run_bad_cell(server, language, code):
    server.notifications.clear()
    call = server.start_call(f"root_{language}", code=code)
    if "sleep()" in code:
        server.wait_for_progress("")
        word, *pid = server.notifications[0]["params"]["message"].split()
        if word == "cancel":
            return server.cancel(call)
        os.kill(int(pid[0]), signal.SIGKILL)
    assert server.finish_call(call)["state"] == "rolled_back"


def resources(server):
    server.cpp("{")
    eventually(lambda: len(server.descendants()) == 3)
    pids = [server.process.pid, *server.descendants()]
    return [len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids]


@pytest.mark.long
def test_300_cells_with_crashes_end_like_the_good_ones_alone(serve, with_root):
    rng = random.Random(3)
    cells = [
        (good := rng.random() < 0.75, (good_cell if good else bad_cell)(rng)) for _ in range(300)
    ]
    states = []
    for is_rough in (True, False):
        server = serve(env={"RETORT_ROLLBACK": str(is_rough)})
        server.cpp('long total = 1; int step() { return 1; } TH1D h("h", "", 20, -3, 3);')
        value(server, "import os, random, sys, time; random.seed(1); log = []")
        value(server, "journal = open('journal', 'wb+', 0); sleep = lambda: time.sleep(99)")
        before = is_rough and resources(server)
        for is_good, (language, code) in cells:
            if is_good:
                assert server.call(f"root_{language}", code=code)["ok"], code
            elif is_rough:
                run_bad_cell(server, language, code)
        state = "log, ROOT.total, [ROOT.h.GetBinContent(i) for i in range(22)], v0, v3, v6"
        states += [value(server, f"print({state}); len(log)"), server.result["content"]]
        states.append(Path("journal").read_text())
        assert not is_rough or resources(server) == before
    assert states[:3] == states[3:] and int(states[0]) > 20
