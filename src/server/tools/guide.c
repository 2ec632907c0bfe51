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

static const char *const mlmm_guide =
    "## ML/MM: from an enzyme to a barrier\n\n"
    "From a PDB entry: `inspect_structure` shows its ligands, metals and contacts; "
    "`prepare_amber_topology` with add_h builds it; `make_droplet` with model, such as \"LIG, GLU "
    "A:35 sidechain\" or \"auto ZN A:301\", adds water and layers. Its two files and its "
    "qm_charge are the input of every calculation.\n\n"
    "B-factors mark the layers: 0 QM (the high level), 10 movable, 20 frozen. Name atoms as "
    "'A:SER,195,OG', or count them from 1 in file order. charge is that of the QM region alone.\n\n"
    "`run_full_pipeline` does every step below in one run, from a reactant and scan_lists, from a "
    "reactant and a product, or from a guess of the transition state. Set do_tsopt and do_thermo, "
    "or its "
    "barrier is only the top of a path. Step by step:\n\n"
    "1. Repair the PDB file if need be: `fix_altloc`, `add_element_info`.\n"
    "2. `prepare_amber_topology` makes the parm7; `extract_pocket` chooses a QM region and its "
    "charge; `define_layer` marks the layers, and `check_model` looks for faults and estimates the "
    "cost. Keep cut bonds at least three bonds from reacting "
    "atoms.\n"
    "3. `optimize_geometry` relaxes the reactant.\n"
    "4. `scan_1d` drives the bonds that form and break (`scan_2d` if their order is unclear). With "
    "both ends in hand, `optimize_path` or `search_paths` joins them.\n"
    "5. `find_transition_state` refines the highest point, and `compute_frequencies` must find "
    "exactly one imaginary mode.\n"
    "6. `run_irc` follows it down both sides. Minimise both ends, and confirm them with "
    "`detect_bond_changes`. Water may rearrange on the way and spoil the barrier, so give the "
    "transition state to `run_full_pipeline` with do_tsopt, which tests for that.\n"
    "7. `run_single_point_dft` gives better energies, and `plot_energy_diagram` draws them.\n\n"
    "One conformer can be several kcal/mol from another. For an error bar, give conformers to "
    "`run_full_pipeline`, or its out_dir to `compute_free_energy_profile` as from_dir. For the "
    "reference reaction in water, use `make_droplet` with alone.\n\n"
    "GFN2-xTB can be 10 kcal/mol off. Refine any number that you will compare with experiment: "
    "give refine \"dft\" to `run_full_pipeline`, which then finds DFT's own stationary points with "
    "a "
    "few dozen of its gradients, or to `compute_free_energy_profile`. Give it to `check_model` "
    "first, for the time. "
    "summary.rate_limiting_step.level says which level the barrier is of.\n\n"
    "Hand on the .xyz file of a result, with ref_pdb: a PDB file rounds its coordinates.\n\n"
    "Exit code 4 means that a search did not converge or that a barrier is not verified. Read "
    "summary.status and "
    "summary.warnings before you report a number, and name the level and the embedding with it. "
    "The default level, GFN2-xTB, is semi-empirical. After a failure, hint says what to try.\n\n"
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
    {"enzyme_barrier",
     "Find an enzyme's reaction barrier",
     "From a structure to a barrier whose transition state is verified by its frequencies and its "
     "IRC.",
     {{"structure", "The enzyme with its substrate and hydrogens: a PDB file.", NULL},
      {"reaction", "The bonds that form and break.", NULL},
      {"topology", "Its Amber parm7 file.", "none yet, so one must be made"}},
     "Find the barrier of this reaction in {structure}: {reaction}. Topology: {topology}.\n\n"
     "Read retort://guide first. Identify the reacting atoms, the QM region and its charge, and "
     "tell me your choices. Call run_full_pipeline with scan_lists for those bonds, do_tsopt, "
     "do_thermo and wait_seconds, and follow it with get_run. Call the barrier verified only if "
     "summary.status is \"success\"; otherwise say which check failed, and follow the hint. Report "
     "the barrier and the reaction energy in kcal/mol, the imaginary frequency, the level and "
     "embedding, and every warning. If it is to be compared with experiment, add refine \"dft\", "
     "once check_model has given the cost."},
    {"verify_saddle",
     "Verify a transition state",
     "Refine a guess of a transition state, and show which minima it joins.",
     {{"structure", "The guess, with its layers in the B-factors: a PDB file.", NULL},
      {"topology", "Its Amber parm7 file.", NULL},
      {"charge", "The net charge of the QM region.", NULL}},
     "Verify the transition state guessed in {structure}, with the topology {topology} and a QM "
     "charge of {charge}. Refine it with find_transition_state. Check with compute_frequencies "
     "that it has exactly one imaginary mode. Follow that with run_irc, minimise both ends with "
     "optimize_geometry, and compare them with detect_bond_changes. Give wait_seconds, and use "
     "get_run for what is still running. Report the bonds that change, the barrier from each side, "
     "the level, and every warning."},
};

void tools_add_guide(McpServer *server, bool root, bool mlmm) {
    g_string_append_printf(server->guide,
                           "# Working with Retort\n\n"
                           "Use absolute paths.\n\n"
                           "%s%s",
                           root ? root_guide : "", mlmm ? mlmm_guide : "");
    g_string_append(server->instructions, "The resource retort://guide has the usual workflows.\n");
    for (size_t i = 0; root && i < G_N_ELEMENTS(root_prompts); i++)
        g_ptr_array_add(server->prompts, (void *)&root_prompts[i]);
    for (size_t i = 0; mlmm && i < G_N_ELEMENTS(mlmm_prompts); i++)
        g_ptr_array_add(server->prompts, (void *)&mlmm_prompts[i]);
}
