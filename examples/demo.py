"""Drives Retort as an agent's client would, on both benches: demo.py SERVER OUTPUT_DIRECTORY"""

import sys
from pathlib import Path

import droplet
from mcp_client import Client, Json

FILL = """
TRandom3 generator(1);
double z_mass() { return generator.BreitWigner(91.19, 2.50); }
auto mass = new TH1D("mass", "Simulated Z peak;m_{#mu#mu} [GeV];Events", 80, 81, 101);
for (int i = 0; i < 50000; i++) mass->Fill(z_mass());
mass->GetEntries()
"""
FIT = """
shape = ROOT.TF1("shape", "[0] * TMath::BreitWigner(x, [1], [2])", 81, 101)
shape.SetParameters(10000, 90, 3)
shape.SetParNames("Norm", "Mass", "Width")
shape.SetNpx(500)
ROOT.gStyle.SetOptStat(0)
ROOT.gStyle.SetOptFit(111)
canvas = ROOT.TCanvas("canvas", "", 900, 600)
fit = ROOT.mass.Fit(shape, "SLQ", "E")
canvas.SaveAs("z_peak.png")
with ROOT.TFile("z_peak.root", "RECREATE"):
    ROOT.mass.Write()
for i in 1, 2:
    print(f"  {fit.ParName(i)} = {fit.Parameter(i):.3f} +- {fit.ParError(i):.3f} GeV")
"""
CLAISEN = "[('CHO 1 C1', 'CHO 1 C9', 1.55), ('CHO 1 C3', 'CHO 1 O3', 3.0)]"


def succeeded(reply: Json) -> Json:
    if not (reply.get("ok") or reply.get("status") == "ok"):
        sys.exit(f"The demo failed: {reply}")
    return reply


def root_bench(client: Client, directory: Path) -> None:
    print("ROOT: fill a histogram in C++, then fit and save it in Python")
    print("  entries:", succeeded(client.call("root_cpp", code=FILL))["value"])
    print(succeeded(client.call("root_python", code=FIT))["stdout"], end="")
    print(f"  saved {directory}/z_peak.png and z_peak.root")


def find_barrier(client: Client, minimum: Path, topology: Path) -> None:
    print("  scan, path, transition state, IRC and frequencies:")
    reply = client.call(
        "run_full_pipeline",
        lambda line: print("   ", line[:96]),
        reactant_complex_pdb=str(minimum / "final_geometry.xyz"),
        ref_pdb=str(minimum / "final_geometry.pdb"),
        parm7=str(topology),
        charge=-2,
        scan_lists=CLAISEN,
        do_tsopt=True,
        do_thermo=True,
        out_dir="barrier",
    )
    summary = succeeded(reply)["summary"]
    for check in summary["checks"]:
        if check["name"].endswith("basin"):
            print("  basin:", check["detail"])
    for warning in summary["warnings"]:
        print("  warning:", warning)
    print(f"  {summary['verdict']}\n  open {reply['out_dir']}/report.html")
    if summary["status"] != "success":
        sys.exit("The demo failed: the barrier was not verified")


def mlmm_bench(client: Client, directory: Path) -> None:
    print("QM/MM: the Claisen rearrangement of chorismate, beside a guanidinium ion in water")
    structure, topology = droplet.build(directory / "droplet")
    layered = str(directory / "droplet" / "layered.pdb")
    reply = client.call(
        "define_layer",
        input_pdb=str(structure),
        output_pdb=layered,
        model_indices=f"1-{droplet.N_CHORISMATE_ATOMS}",
        radius_freeze=3,
    )
    print("  layers:", succeeded(reply)["summary"]["layers"])
    reply = client.call(
        "optimize_geometry",
        input_pdb=layered,
        parm7=str(topology),
        charge=-2,
        out_dir="minimum",
    )
    summary = succeeded(reply)["summary"]
    for warning in summary["warnings"]:
        print("  warning:", warning)
    print(
        f"  {summary['level']}: {summary['status']} at {summary['energy_hartree']:.6f} hartree,",
        f"on {summary['n_gradient_calls']} high-level gradients",
    )
    print(f"  saved {reply['out_dir']}/{summary['files']['final_geometry_pdb']}")
    if summary["status"] != "converged":
        sys.exit("The demo failed: the minimisation did not converge")
    find_barrier(client, Path(reply["out_dir"]), topology)


def main(server: str, output: str) -> None:
    directory = Path(output).resolve()
    directory.mkdir(parents=True, exist_ok=True)
    command = [server, "serve", "--workdir", str(directory)]
    with (directory / "server.log").open("w") as log, Client(command, stderr=log) as client:
        client.initialize()
        root_bench(client, directory)
        mlmm_bench(client, directory)


if __name__ == "__main__":
    main(*sys.argv[1:])
