/* The ROOT bench's tools, as clients see them. */
#include "server/tools/root_calls.h"

#include <string.h>

typedef struct {
    const char *name;
    /* Of JSON Schema, where an integer is not negative; or "numbers", "strings", "overlays" or
     * "action". */
    const char *type;
    const char *description;
    bool required;
} Parameter;

typedef struct {
    const char *name, *title, *description;
    const char *action; /* the worker's, which is given the arguments as they are */
    const Parameter *parameters;
    bool runs_code, only_reads;
} RootTool;

static const Parameter python_parameters[] = {
    {"code", "string", "Python source.", true},
    {0},
};

static const Parameter cpp_parameters[] = {
    {"code", "string", "C++ source, without main().", true},
    {0},
};

static const Parameter inspect_parameters[] = {
    {"path", "string", "A ROOT file or URL.", false},
    {"object", "string", "A key in the file, such as \"Events\" or \"dir/hist\".", false},
    {"filter", "string", "Parts of names, or patterns: \"nJet, Jet_*\".", false},
    {"offset", "integer", "next_offset of the page before.", false},
    {"names_only", "boolean", "Only columns' names and types, so more fit a page.", false},
    {"rows", "integer", "First values to show per column, 0 to 20. Default: 3.", false},
    {"max_entries", "integer", "Entries to take statistics from. Default: all.", false},
    {0},
};

static const Parameter histogram_parameters[] = {
    {"path", "string", "A ROOT file, a pattern such as \"/data/*.root\", or a URL.", false},
    {"paths", "strings", "Several, chained, in place of `path`.", false},
    {"tree", "string", "The TTree or RNTuple. Default: the file's only one.", false},
    {"expression", "string", "As for TTree::Draw: \"sqrt(px*px+py*py)\", or \"y:x\" for 2D.", true},
    {"cut", "string",
     "A condition, such as \"nJet>1 && abs(Jet_eta)<2.4\". Each && is a step of cut_flow.", false},
    {"weight", "string", "An expression.", false},
    {"bins", "integer", "Along x. Default: 100, or 40 in 2D; one for each of a few integers.",
     false},
    {"min", "number", "Of x. Default: from the data.", false},
    {"max", "number", "Of x. Default: above the data.", false},
    {"bins_y", "integer", "As bins, along y.", false},
    {"min_y", "number", "As min, along y.", false},
    {"max_y", "number", "As max, along y.", false},
    {"title", "string", "Of the plot and its axes: \"Z peak;m [GeV];Events\".", false},
    {"log", "boolean", "Logarithmic counts.", false},
    {"fit", "string",
     "A function to fit: gaus, expo, landau, pol2, xygaus, or a TFormula such as "
     "\"gaus(0)+pol1(3)\" or \"[0]*TMath::BreitWigner(x,[1],[2])\".",
     false},
    {"fit_start", "numbers",
     "A starting value for each parameter. A formula of your own needs them.", false},
    {"fit_min", "number", "Start of the fit in x.", false},
    {"fit_max", "number", "End of the fit in x.", false},
    {"likelihood", "boolean", "Fit by Poisson likelihood (for small counts), not chi-square.",
     false},
    {"overlay", "overlays",
     "Up to 5 more histograms on the same axes. Each gives only what differs from the first, as in "
     "[{\"cut\": \"nJet>2\"}].",
     false},
    {"label", "string", "Of the first histogram, in the legend.", false},
    {"ratio", "boolean", "Divide each overlay by the first histogram, in a lower panel.", false},
    {"normalize", "boolean", "Scale each overlay to the first histogram's integral.", false},
    {"keep", "string", "Keep it in the session under this name.", false},
    {0},
};

static const Parameter canvas_parameters[] = {
    {"name", "string", "The canvas. Default: the newest.", false},
    {"path", "string", "Save it here instead: a name that ends in .png, .svg, .pdf or .root.",
     false},
    {0},
};

static const Parameter session_parameters[] = {
    {"action", "action", "What to do.", true},
    {"rollback", "boolean",
     "For new and reset: false saves time and memory, but a crash loses the session.", false},
    {"cell", "integer",
     "For wait: the cell's number. Default: the oldest not yet picked up. "
     "For history: show this one whole. For restore: the last one to replay.",
     false},
    {"count", "integer", "For undo: how many cells. Default: 1.", false},
    {"journal", "string", "For history and restore: an id from `restorable`. Default: the newest.",
     false},
    {"overwrite", "boolean", "For undo and restore: let replayed cells change files that exist.",
     false},
    {"offset", "integer", "For history: next_offset of the page before.", false},
    {"path", "string", "For export: a name that ends in .py or .ipynb.", false},
    {0},
};

static const RootTool tools[] = {
    {"root_python", "Run Python in ROOT",
     "Run Python in a live CERN ROOT session, for particle physics: TTree, RDataFrame, fits, "
     "RooFit. `ROOT` is imported, variables persist, and what root_cpp defines is ROOT.<name>. A "
     "last expression comes back as `value`, ROOT's warnings as `messages`, and each new or "
     "changed canvas or matplotlib figure as a picture, with a PNG path and a URL for the user: "
     "just Draw. After a crash, timeout or C++ compile error, state is \"rolled_back\": the cell "
     "is undone and earlier variables remain, except what not_restored lists; if \"lost\", they "
     "are gone. Use absolute paths.",
     "python", python_parameters, true, false},
    {"root_cpp", "Run C++ in ROOT",
     "Run C++ in root_python's live CERN ROOT session, with the same pictures and rollback. A cell "
     "may mix #include, functions, classes, statements and commands such as `.L macro.C+`; ROOT's "
     "headers need no #include. Definitions persist; redefine one or reload a macro, and its users "
     "run the new one. A last expression without a semicolon comes back as `value`.",
     "cpp", cpp_parameters, true, false},
    {"root_inspect", "Look into a ROOT file or session",
     "See what a ROOT file holds. With `path` alone: its keys, recursively. With `object` too: a "
     "TTree's or RNTuple's columns, with types, statistics (over all elements of an array) and "
     "first values; or a summary of a histogram, graph or RooWorkspace. Without `path`: the "
     "session's variables, open files and canvases.",
     "inspect", inspect_parameters, false, true},
    {"root_histogram", "Histogram and fit a ROOT tree",
     "Histogram, fit and show an expression over a TTree or RNTuple. Expression, cut and weight "
     "are in TTree::Draw's syntax: arrays are looped over in step, Jet_pt[0] skips events without "
     "a jet, Sum$() and Length$() work. With one value per event, a cut on an array means any "
     "element. Returns mean and std_dev (in range), counts, errors, the cut flow and the fit. Its "
     "canvas is \"root_histogram\".",
     "histogram", histogram_parameters, true, false},
    {"root_canvas", "Show or save a ROOT canvas",
     "Show a canvas again, changed or not, with the URL of its interactive page. Or save it to "
     "`path` "
     "as PNG, SVG, PDF or a ROOT file, replacing any file there. root_inspect without arguments "
     "lists the canvases.",
     "canvas", canvas_parameters, false, false},
    {"root_session", "Manage ROOT sessions",
     "Manage ROOT sessions, each a process with its own variables. `list` them. `new`: returns a "
     "`session` for the other ROOT tools. `reset`: close its files and drop its variables. "
     "`close`: end it. `interrupt`: stop and undo its running cell. `wait`: get the result of a "
     "call with status \"running\". `history`: list its calls. `undo` the last cells, by "
     "replaying the others. `restore`: rebuild it from its journal, as after a server restart. "
     "`export`: write a script or notebook that runs without Retort.",
     NULL, session_parameters, false, false},
};

static json_t *overlays_schema(const char *description) {
    static const char *const texts[] = {"label", "path", "tree", "expression", "cut", "weight"};
    json_t *fields = json_pack("{s:o}", "paths", tool_list_schema("string", NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_object_set_new(fields, texts[i], tool_schema("string", NULL));
    json_t *schema = tool_list_schema("object", description);
    json_object_set_new(json_object_get(schema, "items"), "properties", fields);
    return schema;
}

static json_t *property(const char *type, const char *description) {
    if (strcmp(type, "overlays") == 0)
        return overlays_schema(description);
    if (strcmp(type, "action") == 0)
        return root_session_action_schema(description);
    if (strcmp(type, "numbers") == 0)
        return tool_list_schema("number", description);
    if (strcmp(type, "strings") == 0)
        return tool_list_schema("string", description);
    json_t *schema = tool_schema(type, description);
    if (strcmp(type, "integer") == 0)
        json_object_set_new(schema, "minimum", json_integer(0));
    return schema;
}

static json_t *inspect_schema(void) {
    static const Parameter fields[] = {
        {"ok", "boolean", "False if there is an error.", true},
        {"error", "string", "What is wrong, and what to do.", false},
        {"class", "string", "The object's class.", false},
        {"entries", "number", "Of a tree, an RNTuple or a histogram.", false},
        {"total", "integer", "How many keys, columns or variables match, on all pages.", false},
        {"next_offset", "integer", "Present if there is another page.", false},
    };
    json_t *properties = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(properties, fields[i].name,
                            property(fields[i].type, fields[i].description));
    static const char *const lists[] = {"keys",      "columns", "collections", "members",
                                        "variables", "files",   "canvases"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_object_set_new(properties, lists[i], tool_list_schema("object", NULL));
    return json_pack("{s:s, s:o, s:[s]}", "type", "object", "properties", properties, "required",
                     "ok");
}

static json_t *define(const RootTool *tool, bool by_handle) {
    json_t *properties = json_object();
    json_t *required = json_array();
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_object_set_new(properties, parameter->name,
                            property(parameter->type, parameter->description));
        if (parameter->required)
            json_array_append_new(required, json_string(parameter->name));
    }
    json_object_set_new(properties, "session",
                        property("string", by_handle ? "From root_session's \"new\"."
                                                     : "Default: \"" DEFAULT_SESSION "\"."));
    if (tool->action)
        json_object_set_new(properties, "timeout_seconds",
                            tool_timeout_property("Then undo it; 0: never. Default: " G_STRINGIFY(
                                ROOT_DEFAULT_TIMEOUT) "."));
    json_object_set_new(properties, "wait_seconds", tool_wait_property());
    /* The others can return images, which some clients drop beside structured content. */
    json_t *output_schema = tool->only_reads ? inspect_schema() : NULL;
    return tool_definition((ToolText){tool->name, tool->title, tool->description, properties,
                                      required, output_schema, tool->runs_code, tool->only_reads});
}

static void start(McpCall *call, const json_t *arguments, const void *data, void *context) {
    const RootTool *tool = data;
    RootBench *bench = context;
    Error error;
    Session *session =
        sessions_find(bench->sessions, json_get_string(arguments, "session"), &error);
    if (!session) {
        mcp_call_fail(call, &error);
        return;
    }
    json_t *request = json_copy((json_t *)arguments);
    json_object_set_new(request, "action", json_string(tool->action));
    root_call_start(bench,
                    (RootCall){call, arguments, session, request, NULL, tool->only_reads, NULL});
}

static void tell_of_journals(GString *instructions, const RootBench *bench) {
    json_auto_t *rows = root_restorable(bench, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_get_string(row, "session"),
                   *time = json_get_string(row, "last_used");
        if (g_hash_table_add(named, (void *)name))
            g_string_append_printf(instructions, "%s \"%.40s\" (%g cells, %.10s)",
                                   i ? ","
                                     : "root_session's action \"restore\" can rebuild these "
                                       "earlier sessions of this directory:",
                                   name, json_get_number(row, "n_cells"), time ? time : "");
    }
    if (json_array_size(rows))
        g_string_append(instructions, ".\n");
}

RootBench *tools_add_root(McpServer *server, uv_loop_t *loop, RootConfig config) {
    config.by_handle = server->over_http;
    RootBench *bench = g_new(RootBench, 1);
    *bench = (RootBench){loop, config, sessions_new(loop, &config), G_QUEUE_INIT};
    g_string_append(server->instructions,
                    "root_python and root_cpp run code in a live CERN ROOT session, whose "
                    "variables persist between calls, across the two languages and through "
                    "crashes, and whose canvases come back as pictures. Look into a ROOT file with "
                    "root_inspect first; root_histogram plots and fits without code.\n");
    if (config.by_handle)
        g_string_append(server->instructions, "Begin with root_session, action \"new\", and pass "
                                              "its `session` to every ROOT tool.\n");
    tell_of_journals(server->instructions, bench);
    for (const RootTool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++)
        mcp_server_add_tool(server,
                            (McpTool){define(tool, config.by_handle),
                                      tool->action ? start : root_session_start, tool, bench});
    return bench;
}

void tools_close_root(RootBench *bench) {
    sessions_free(bench->sessions);
    root_calls_forget(bench, NULL);
    g_free(bench);
}
