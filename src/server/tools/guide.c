/* What teaches an agent the usual workflows: the guide resource and the prompts. */
#include "server/tools/tools.h"

static const char *const root_guide =
    "## ROOT\n\n"
    "1. `root_inspect` with a file's path shows its keys, and with an object a tree's columns, "
    "types and first rows. Look before you guess a name.\n"
    "2. `root_histogram` fills, fits and draws a histogram of an expression in one call.\n"
    "3. `root_python` and `root_cpp` do everything else, in one live session: variables stay from "
    "call to call, and what C++ defines is ROOT.<name> in Python. Prefer RDataFrame to a Python "
    "loop over entries.\n"
    "4. New and changed canvases come back as pictures: look at them. `root_canvas` saves one as "
    "PNG, SVG, PDF or ROOT.\n"
    "5. `root_session` waits for or interrupts a long cell, undoes cells, restores an earlier "
    "session, and exports one as a script or notebook. To change a cut, define it again.\n\n"
    "Check ok and messages after each cell. After a crash or timeout, state says whether earlier "
    "variables survived. Report a fit with its errors, its range, its status and chi2/ndf.\n\n";

static const char *const barrier_guide =
    "## QM/MM: from a PDB entry to a barrier\n\n"
    "Each reply begins with its verdict and the next step.\n\n"
    "1. `inspect_structure` shows the ligands, metals and contacts. Where two atoms could react, "
    "such as a carboxylate's oxygens, measure both. Name atoms as 'A:SER,195,OG', because numbers "
    "change when hydrogens are added.\n"
    "2. `prepare_amber_topology` with add_h builds the topology. An estimated pKa can be several "
    "units off in an active site, so give states for what the mechanism needs: a base or "
    "nucleophile must lack its proton, and an acid must have it.\n"
    "3. `make_droplet` adds water and marks the layers in the B-factors: 0 QM, 10 movable, 20 "
    "frozen. Its model is the QM region: the substrate, and auto for each other atom that reacts "
    "and for any metal, as in \"LIG, auto GLU A:35 atoms OE2, auto ZN A:301\". Its two files and "
    "its qm_charge are the input of every calculation. `check_model` looks for faults and "
    "estimates the cost.\n"
    "4. `run_full_pipeline` with do_tsopt finds and verifies the transition state. Give scan_lists "
    "each bond that forms or breaks, with its length in the product: about 1.5 Å for a new bond "
    "between heavy atoms and 3.0 Å for a broken one; for hydrogen, 1.0 and 2.0 Å. It also starts "
    "from a reactant and a product, or from a guess of the transition state. do_thermo adds free "
    "energies.\n\n"
    "The barrier is verified only if summary.status is \"success\". Report it with its level and "
    "summary.warnings; summary.methods is a paragraph for a paper. It has three errors, and each "
    "has a remedy:\n\n"
    "- One conformer can be several kcal/mol from another. For an error bar, give conformers, or "
    "give the out_dir to `compute_free_energy_profile` as from_dir.\n"
    "- The QM region may be too small. converge_region grows it until the barrier settles.\n"
    "- The default level, GFN2-xTB, can be 10 kcal/mol off. To compare with experiment, give "
    "refine \"dft\", which takes a few dozen DFT gradients. Give it to `check_model` first, for "
    "the time.\n\n"
    "## The reference in water, residues and mutants\n\n"
    "- If only the substrate reacts, `make_droplet` with alone puts it into water. If a side chain "
    "reacts too, first give `prepare_amber_topology` the built structure and keep, such as \"LIG, "
    "GLU A:35 sidechain\", which makes the side chains free molecules named FR1, FR2 and so on; "
    "their droplet needs the enzyme's water_model. Water rearranges too much for single "
    "structures, so compare the barriers of `compute_free_energy_profile` in water and in the "
    "enzyme, at the same level.\n"
    "- `analyse_residues` ranks the residues by what their charges do to the barrier. It takes the "
    "pipeline's out_dir as from_dir.\n"
    "- `screen_mutants` takes the same, and gives each mutant's change of the barrier. Its errors "
    "come from the pipeline's conformers, so use five or more.\n\n";

static const char *const steps_guide =
    "## QM/MM step by step\n\n"
    "1. For a structure that is solvated already, `define_layer` marks the layers, by names or "
    "from the pocket of `extract_pocket`. Keep cut bonds at least three bonds from the reacting "
    "atoms. charge is that of the QM region alone.\n"
    "2. `optimize_geometry` minimises the reactant.\n"
    "3. `scan_1d` drives the bonds that form and break (`scan_2d` if their order is unclear). With "
    "both ends in hand, `optimize_path` or `search_paths` joins them.\n"
    "4. `find_transition_state` optimises the highest point, which must have exactly one imaginary "
    "frequency.\n"
    "5. `run_irc` follows it down both sides. Minimise both ends, and confirm them with "
    "`detect_bond_changes`. Water may rearrange on the way and spoil the barrier, so give the "
    "transition state to `run_full_pipeline` with do_tsopt, which tests for that.\n"
    "6. `compute_frequencies` gives thermochemistry, `run_single_point_dft` better energies, and "
    "`plot_energy_diagram` draws them.\n\n"
    "Hand on the .xyz file of a result, with ref_pdb, because a PDB file rounds its coordinates. A "
    "reply rounds its numbers too; summary.json in out_dir has every digit.\n\n"
    "## Long runs\n\n"
    "Give wait_seconds below your client's timeout (40 is safe). Status \"running\" means that the "
    "run goes on by itself, even if this server stops: call `get_run` with its run_id until the "
    "status changes, and do not start it again. `list_runs` finds a lost id, and `cancel_run` "
    "stops a run. Local runs queue for the cores; executor \"slurm\" sends one to a cluster. A "
    "run's files are resources: retort://runs/<run_id>/files/<name>.\n\n";

static const McpPrompt root_prompts[] = {
    {"explore_root_file",
     "Explore a ROOT file",
     "Say what a ROOT file holds, and plot its main quantities.",
     {{"path", "The ROOT file, as an absolute path.", NULL}},
     "Explore the ROOT file {path}. List its contents with root_inspect, then inspect each tree "
     "for its entries, columns and ranges. Plot the few most telling quantities with "
     "root_histogram, and look at each picture. Tell me what the data appear to be and what looks "
     "odd, keeping what you saw apart from what you infer."},
    {"fit_peak",
     "Fit a peak",
     "Select events, histogram a quantity and fit its peak.",
     {{"path", "The ROOT file, as an absolute path.", NULL},
      {"quantity", "What to histogram: a column, an expression or plain words.", NULL},
      {"selection", "Which events to keep.", "all events"}},
     "In the ROOT file {path}, fit the peak in {quantity}, for {selection}. Find the tree and its "
     "columns with root_inspect, and take a first look with root_histogram. Choose a model for the "
     "signal and the background, and fit it with root_python. Check the fit's status, chi2/ndf and "
     "picture, and that the result holds when the range and the binning change. Save the plot with "
     "root_canvas. Report the position and the width with their errors, and the events used."},
};

static const McpPrompt mlmm_prompts[] = {
    {"study_enzyme",
     "Study an enzyme's catalysis",
     "From a PDB entry and a reaction to the barrier, the reference in water, the residues that "
     "matter and the mutants.",
     {{"structure", "The enzyme with its substrate, as deposited: a PDB or mmCIF file.", NULL},
      {"reaction", "The step to study: which bonds form and break.", NULL},
      {"mutations", "The variants to test, such as R90A,E78Q+R90K.",
       "the three leading residues outside the QM region, each to alanine"}},
     "Study this reaction in the enzyme {structure}: {reaction}.\n\n"
     "Read retort://guide first, and heed each reply's verdict and next_step. Give wait_seconds to "
     "every call, and follow a running one with get_run.\n\n"
     "1. Call inspect_structure, and name the reacting atoms; measure where there is a choice. If "
     "the ligand is an inhibitor or the substrate is missing, stop and tell me.\n"
     "2. Call prepare_amber_topology with add_h. Check the ligands' charges, and set states so "
     "that each base and nucleophile lacks its proton and each acid has it.\n"
     "3. Call make_droplet with a model of the substrate, and of auto for each other atom that "
     "reacts and for any metal, and then check_model. Tell me your choices and the cost before you "
     "go on.\n"
     "4. Call run_full_pipeline with scan_lists, do_tsopt and conformers 5. Go on only if "
     "summary.status is \"success\"; otherwise follow next_step, and tell me if that does not "
     "help.\n"
     "5. For the reference in water, call make_droplet with alone. If a side chain reacts, first "
     "make it a free molecule with keep of prepare_amber_topology. Call "
     "compute_free_energy_profile on that droplet, and on the enzyme with the pipeline's out_dir "
     "as from_dir. The difference of these two barriers is the enzyme's effect; if two molecules "
     "react, it leaves out the cost of bringing them together.\n"
     "6. Call analyse_residues with the same from_dir.\n"
     "7. Call screen_mutants with it too, for these mutations: {mutations}.\n\n"
     "Report, in kcal/mol and with their errors, the barriers in the enzyme and in water, the "
     "leading residues, and each mutant's change of the barrier. Say where a difference is within "
     "its error. Name the level, the QM region and the protonation states that you chose, pass on "
     "every warning, and point to each report.html. The default level can be 10 kcal/mol off, so "
     "offer refine \"dft\" and converge_region, with their cost, before any comparison with "
     "experiment."},
    {"enzyme_barrier",
     "Find an enzyme's reaction barrier",
     "From a structure to a barrier whose transition state is verified by its frequencies and its "
     "IRC.",
     {{"structure", "The enzyme with its substrate: a PDB or mmCIF file.", NULL},
      {"reaction", "The bonds that form and break.", NULL},
      {"topology", "Its Amber parm7 file.", "none yet, so one must be made"}},
     "Find the barrier of this reaction in {structure}: {reaction}. Topology: {topology}.\n\n"
     "Read retort://guide first. Identify the reacting atoms, the protonation states, the QM "
     "region and its charge, and tell me your choices. Call run_full_pipeline with scan_lists for "
     "those bonds, do_tsopt, do_thermo and wait_seconds, and follow it with get_run. Call the "
     "barrier verified only if summary.status is \"success\"; otherwise say which check failed, "
     "and follow next_step. Report the barrier and the reaction energy in kcal/mol, the imaginary "
     "frequency, the level and embedding, and every warning. If it is to be compared with "
     "experiment, add refine \"dft\", once check_model has given the cost."},
    {"verify_saddle",
     "Verify a transition state",
     "Optimise a guess of a transition state, and show which minima it joins.",
     {{"structure", "The guess, with its layers in the B-factors: a PDB file.", NULL},
      {"topology", "Its Amber parm7 file.", NULL},
      {"charge", "The net charge of the QM region.", NULL}},
     "Verify the transition state guessed in {structure}, with the topology {topology} and a QM "
     "charge of {charge}. Optimise it with find_transition_state. Check with compute_frequencies "
     "that it has exactly one imaginary mode. Follow that with run_irc, minimise both ends with "
     "optimize_geometry, and compare them with detect_bond_changes. Give wait_seconds, and use "
     "get_run for what is still running. Report the bonds that change, the barrier from each side, "
     "the level, and every warning."},
};

void tools_add_guide(McpServer *server, bool root, bool mlmm) {
    g_string_append_printf(server->guide,
                           "# Working with Retort\n\n"
                           "Use absolute paths.\n\n"
                           "%s%s%s",
                           root ? root_guide : "", mlmm ? barrier_guide : "",
                           mlmm ? steps_guide : "");
    g_string_append(server->instructions, "The resource retort://guide has the usual workflows.\n");
    for (size_t i = 0; root && i < G_N_ELEMENTS(root_prompts); i++)
        g_ptr_array_add(server->prompts, (void *)&root_prompts[i]);
    for (size_t i = 0; mlmm && i < G_N_ELEMENTS(mlmm_prompts); i++)
        g_ptr_array_add(server->prompts, (void *)&mlmm_prompts[i]);
}
