/* `retort doctor` is a client: it starts the server, and gives each part a small real job. */
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "options/commands.h"
#include "options/help.h"
#include "server/tools/setup.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define WATER_XYZ "3\n\nO 0 0 0\nH 0.96 0 0\nH -0.24 0.93 0\n"
/* A residue that no force field knows, so that antechamber and sqm must work as well as tleap. */
#define METHANE_PDB                                                                                \
    "HETATM    1  C1  LIG A   1       0.000   0.000   0.000  1.00  0.00           C\n"             \
    "HETATM    2  H1  LIG A   1       0.629   0.629   0.629  1.00  0.00           H\n"             \
    "HETATM    3  H2  LIG A   1      -0.629  -0.629   0.629  1.00  0.00           H\n"             \
    "HETATM    4  H3  LIG A   1      -0.629   0.629  -0.629  1.00  0.00           H\n"             \
    "HETATM    5  H4  LIG A   1       0.629  -0.629  -0.629  1.00  0.00           H\nEND\n"
/* Arguments are JSON with ' for ". */
#define WATER "'input_pdb': 'water.xyz', 'charge': 0, "
#define LOCALLY "'out_dir': 'out', 'executor': 'local', 'cpus': 1, 'wait_seconds': 120"
#define HERE WATER LOCALLY
#define INDENT "                       "
#define SP "run_single_point_oniom"

typedef struct {
    const char *name, *tool, *arguments;
    const char *absent; /* words in the error that mean that an optional part is not installed */
    const char *advice; /* in place of none from the tool */
} Check;

static const Check checks[] = {
    {"ROOT", "root_python", "{'code': 'ROOT.gROOT.GetVersion()'}", NULL,
     "source your ROOT's thisroot.sh, or name its Python with --root-python"},
    {"C++ in cling", "root_cpp",
     "{'code': '#include <regex>\\nstd::regex_match(std::string(3, 97), std::regex(std::string(3, "
     "46)))'}",
     NULL, "put the C++ compiler that ROOT was built with on PATH"},
    {"GFN2-xTB", SP, "{" HERE ", 'backend': 'gfn2'}", NULL, NULL},
    {"AmberTools", "prepare_amber_topology",
     "{'input_pdb': 'methane.pdb', 'output_prefix': 'methane', 'ligand_charge': 'LIG:0', "
     "'wait_seconds': 600}",
     NULL, NULL},
    {"OpenMM", SP,
     "{'input_pdb': 'methane.pdb', 'parm7': 'methane.parm7', 'model_indices': '1-5', "
     "'mm_backend': 'openmm', 'backend': 'gfn2', 'charge': 0, " LOCALLY "}",
     NULL, NULL},
    {"Figures", "plot_energy_diagram",
     "{'energies': '[0, 1]', 'output_png': 'figure.png', 'wait_seconds': 600}", NULL, NULL},
    {"PySCF", "run_single_point_dft", "{" HERE ", 'func_basis': 'pbe/sto-3g'}", NULL, NULL},
    {"AIMNet2", SP, "{" HERE ", 'backend': 'aimnet2'}", "is not set up", NULL},
    {"MACE", SP, "{" HERE ", 'backend': 'mace'}", "is not set up", NULL},
    {"Orb", SP, "{" HERE ", 'backend': 'orb'}", "is not set up", NULL},
    {"UMA", SP, "{" HERE ", 'backend': 'uma'}", "is not set up", NULL},
    {"Slurm", SP,
     "{" WATER "'out_dir': 'out', 'backend': 'gfn2', 'executor': 'slurm', "
     "'slurm_time': '5', 'wait_seconds': 60}",
     "Failed to execute child process", NULL},
};

typedef struct {
    GPid pid;
    FILE *input, *output;
} Server;

/* The request's result, or NULL if the server has gone. Takes ownership of `params`. */
static json_t *ask(const Server *server, const char *method, json_t *params) {
    json_auto_t *request = json_pack("{s:s, s:i, s:s, s:o}", "jsonrpc", "2.0", "id", 1, "method",
                                     method, "params", params);
    json_dumpf(request, server->input, JSON_COMPACT);
    fputc('\n', server->input);
    fflush(server->input);
    json_auto_t *reply = json_loadf(server->output, JSON_DISABLE_EOF_CHECK, NULL);
    return json_incref(json_object_get(reply, "result"));
}

/* The JSON that the tool answers with; NULL if the server has no such tool. */
static json_t *call(const Server *server, const char *tool, json_t *arguments) {
    json_auto_t *result =
        ask(server, "tools/call", json_pack("{s:s, s:o}", "name", tool, "arguments", arguments));
    const char *text =
        json_get_string(json_array_get(json_object_get(result, "content"), 0), "text");
    return text ? json_loads(text, 0, NULL) : NULL;
}

static const char *first_text(const json_t *reply, const char *const *keys) {
    for (; *keys; keys++) {
        const char *text = json_get_string(reply, *keys);
        text = text ? text : json_get_string(json_object_get(reply, "summary"), *keys);
        if (text && text[0])
            return text;
    }
    return "";
}

/* Returns false for a failure. */
static bool report(const Check *check, const json_t *reply) {
    const char *status = json_get_string(reply, "status");
    if (json_is_true(json_object_get(reply, "ok")) || g_strcmp0(status, "ok") == 0) {
        printf("ok       %-13s %s\n", check->name,
               first_text(reply, (const char *[]){"value", "level", NULL}));
        return true;
    }
    if (g_strcmp0(status, "running") == 0) {
        printf("unknown  %-13s it is still waiting: %s\n", check->name,
               json_get_string(reply, "progress"));
        return true;
    }
    g_auto(GStrv) halves =
        g_strsplit(first_text(reply, (const char *[]){"error", "stderr_tail", "status", NULL}),
                   "; recover: ", 2);
    g_autoptr(GString) error = g_string_new(halves[0]);
    g_string_replace(error, "\n", "\n" INDENT, 0);
    const char *hint = halves[0] && halves[1] ? halves[1] : json_get_string(reply, "hint");
    bool absent = check->absent && strstr(error->str, check->absent);
    if (absent)
        printf("absent   %-13s ", check->name);
    else
        printf("FAILED   %-13s %s\n" INDENT, check->name, error->str);
    hint = hint ? hint : check->advice;
    printf("%s %s\n", absent ? "optional:" : "to fix it,", hint ? hint : "install Retort again");
    return absent;
}

/* A trial leaves nothing running, and no record among the user's own. */
static void clear_away(const Server *server, const json_t *reply) {
    const char *id = json_get_string(reply, "run_id");
    if (!id)
        return;
    json_decref(call(server, "cancel_run", json_pack("{s:s}", "run_id", id)));
    g_autofree char *program = path_installed("bin/retort");
    g_spawn_sync(NULL, (char *[]){program, "runs", "forget", (char *)id, NULL}, NULL, 0, NULL, NULL,
                 NULL, NULL, NULL, NULL);
}

static int try_all(const Server *server) {
    int n_failed = 0;
    for (const Check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
        g_autofree char *arguments = g_strdelimit(g_strdup(check->arguments), "'", '"');
        json_auto_t *reply = call(server, check->tool, json_loads(arguments, 0, NULL));
        if (reply)
            n_failed += !report(check, reply);
        fflush(stdout);
        clear_away(server, reply);
    }
    return n_failed;
}

/* In the state directory, because a cluster's nodes must see it. */
static char *prepare_directory(Error *error) {
    g_autofree char *directory = path_state_directory("doctor", error);
    if (!directory)
        return NULL;
    g_autofree char *water = g_build_filename(directory, "water.xyz", NULL);
    g_autofree char *methane = g_build_filename(directory, "methane.pdb", NULL);
    bool ok = file_write(water, WATER_XYZ, strlen(WATER_XYZ), error) &&
              file_write(methane, METHANE_PDB, strlen(METHANE_PDB), error);
    return ok ? g_steal_pointer(&directory) : NULL;
}

static bool start_server(Server *server, char *const *words, const char *directory, const char *log,
                         Error *error) {
    g_autofree char *program = path_installed("bin/retort");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, "serve", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add_many(builder, "--workdir", directory, "--wait", "600", "--no-http", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) problem = NULL;
    FILE *complaints = fopen(log, "we");
    int ends[2];
    if (!complaints)
        return fail_errno(error, "write", log);
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, -1,
        fileno(complaints), NULL, NULL, 0, &server->pid, &ends[0], &ends[1], NULL, &problem);
    fclose(complaints);
    if (problem)
        return fail(error, ERROR_SYSTEM, "install Retort again", "%s", problem->message);
    server->input = fdopen(ends[0], "w");
    server->output = fdopen(ends[1], "r");
    return true;
}

int doctor_main(char *const *words) {
    if (help_if_asked("retort", &command_doctor, words))
        return 0;
    Error error;
    Server server = {0};
    g_autofree char *directory = prepare_directory(&error);
    g_autofree char *log = directory ? g_build_filename(directory, "server.log", NULL) : NULL;
    if (!directory || !start_server(&server, words, directory, log, &error))
        return error_report(&error);
    signal(SIGPIPE, SIG_IGN);
    json_auto_t *greeting =
        ask(&server, "initialize", json_pack("{s:s}", "protocolVersion", "2025-11-25"));
    int n_failed = greeting ? try_all(&server) : 0;
    int status = 0;
    fclose(server.input);
    waitpid(server.pid, &status, 0);
    fclose(server.output);
    g_autoptr(GString) last_words = file_read_tail(log, 1000);
    if (status)
        printf("FAILED   %-13s %s\n", "The server", g_strstrip(last_words->str));
    return status || n_failed;
}
