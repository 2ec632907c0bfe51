#include "options/commands.h"

static const Option options[] = {
    {.key = "tools",
     .type = OPTION_CHOICE,
     .flags = "--tools",
     .choices = "all root mlmm",
     .help = "The bench to serve. By default it is the one that the program's name says, and "
             "otherwise all."},
    {.key = "workdir",
     .type = OPTION_PATH,
     .flags = "--workdir",
     .variable = "RETORT_WORKDIR",
     .help =
         "The directory that relative paths start from. By default, where the server was started."},
    {.key = "wait",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--wait",
     .variable = "RETORT_WAIT",
     .unit = "seconds",
     .help = "The default of the tools' wait_seconds: choose it below your client's timeout. "
             "Without it, a call blocks to the end."},
    {.key = "root_python",
     .type = OPTION_PATH,
     .flags = "--root-python",
     .variable = "RETORT_ROOT_PYTHON",
     .help = "A Python (3.10 or later) that can import your own ROOT. By default, python3 from "
             "PATH if ROOTSYS is set, else Retort's own."},
    {.key = "rollback",
     .type = OPTION_BOOL,
     .flags = "--rollback",
     .variable = "RETORT_ROLLBACK",
     .fallback = "true",
     .help = "Keep a standby copy of each ROOT session, so that a crash undoes only the cell that "
             "caused it."},
    {.key = "max_sessions",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "--max-sessions",
     .fallback = "8",
     .help = "The maximum number of ROOT sessions at a time. Each takes about 600 MB once it has "
             "started."},
    {.key = "session_lease",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--session-lease",
     .fallback = "3600",
     .unit = "seconds",
     .needs = "http",
     .help = "Over HTTP, a ROOT session that has been idle for this long is closed when its place "
             "is needed."},
    {.key = "canvas_port",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--canvas-port",
     .variable = "RETORT_CANVAS_PORT",
     .fallback = "0",
     .help = "The loopback port of the canvases' web pages; 0 for any that is free."},
    {.key = "http",
     .type = OPTION_BOOL,
     .flags = "--http",
     .fallback = "false",
     .help = "Serve Streamable HTTP at http://127.0.0.1:PORT/mcp instead of stdio."},
    {.key = "port",
     .type = OPTION_INT,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--port",
     .fallback = "8642",
     .needs = "http",
     .help = "The port for --http; 0 for any that is free."},
    {.key = "token_file",
     .type = OPTION_PATH,
     .flags = "--token-file",
     .needs = "http",
     .help = "The file of the bearer token for --http, which is made if it is missing. By default "
             "it is http/token in the state directory. The variable RETORT_TOKEN may give the "
             "token instead."},
    {.key = "auth",
     .type = OPTION_BOOL,
     .traits = OPTION_ADVANCED,
     .flags = "--auth",
     .fallback = "true",
     .needs = "http",
     .help = "Require the token. Without it, every user of this machine can run code as you."},
    {.key = "config",
     .type = OPTION_PATH,
     .flags = "--config",
     .variable = "RETORT_CONFIG",
     .help = "A YAML file that says where and how calculations run. By default, "
             "~/.config/retort/config.yaml if there is one."},
    {0},
};

const Option options_execution[] = {
    {.key = "executor",
     .type = OPTION_CHOICE,
     .flags = "--executor",
     .yaml = "runs.executor",
     .variable = "RETORT_EXECUTOR",
     .parameter = "executor",
     .choices = "local slurm",
     .help = "Where calculations run. By default they run locally, unless the server is set up "
             "otherwise.",
     .brief = ""},
    {.key = "cores",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "--cores",
     .yaml = "runs.cores",
     .help = "The cores that local runs share. By default, all that the server may use."},
    {.key = "cpus",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .yaml = "runs.cpus",
     .parameter = "cpus",
     .help = "The number of cores for the run, or for each task of an array.",
     .brief = ""},
    {.key = "slurm_partition",
     .type = OPTION_TEXT,
     .yaml = "slurm.partition",
     .parameter = "slurm_partition",
     .help = "The value for sbatch --partition.",
     .brief = ""},
    {.key = "slurm_account",
     .type = OPTION_TEXT,
     .yaml = "slurm.account",
     .parameter = "slurm_account",
     .help = "The value for sbatch --account.",
     .brief = ""},
    {.key = "slurm_time",
     .type = OPTION_TEXT,
     .yaml = "slurm.time",
     .parameter = "slurm_time",
     .help = "The value for sbatch --time, such as 12:00:00.",
     .brief = ""},
    {.key = "slurm_cpus",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .yaml = "slurm.cpus",
     .help = "The value for sbatch --cpus-per-task, unless the call gives cpus."},
    {.key = "slurm_memory",
     .type = OPTION_TEXT,
     .yaml = "slurm.memory",
     .parameter = "slurm_memory",
     .help = "The value for sbatch --mem, such as 4G.",
     .brief = ""},
    {.key = "slurm_gpus",
     .type = OPTION_TEXT,
     .yaml = "slurm.gpus",
     .parameter = "slurm_gpus",
     .help = "The value for sbatch --gpus-per-node, such as 1 or a100:1.",
     .brief = ""},
    {.key = "slurm_array",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .parameter = "slurm_array",
     .help = "Spread the work over a Slurm job array of this many tasks, and then merge it.",
     .brief = "Tasks to share the work."},
    {.key = "slurm_options",
     .type = OPTION_LIST,
     .yaml = "slurm.options",
     .help = "Further arguments for sbatch, such as --qos=long."},
    {.key = "slurm_setup",
     .type = OPTION_LIST,
     .yaml = "slurm.setup",
     .help = "Lines of bash that a job runs first, such as `module load cuda`."},
    {0},
};

const Command command_serve = {
    .name = "serve",
    .summary = "Serve MCP on standard input and output, or over HTTP.",
    .tables = (const Option *const[]){options, options_execution, NULL},
};

static const Option runs_options[] = {
    {.key = "words",
     .type = OPTION_LIST,
     .traits = OPTION_POSITIONAL,
     .help = "The action, and the runs that it is for."},
    {.key = "state",
     .type = OPTION_CHOICE,
     .flags = "--state",
     .choices = "active queued running ended cancelled died",
     .parameter = "state",
     .help = "List only runs in this state; active is queued or running.",
     .brief = "Only these; active is queued or running."},
    {.key = "limit",
     .type = OPTION_INT,
     .traits = OPTION_POSITIVE,
     .flags = "--limit",
     .parameter = "limit",
     .fallback = "20",
     .help = "The maximum number of runs to list.",
     .brief = "Runs per page."},
    {.key = "cursor",
     .type = OPTION_TEXT,
     .traits = OPTION_ADVANCED,
     .flags = "--cursor",
     .parameter = "cursor",
     .help = "The next_cursor of the page before."},
    {.key = "older_than",
     .type = OPTION_REAL,
     .traits = OPTION_NOT_NEGATIVE,
     .flags = "--older-than",
     .unit = "days",
     .help = "For `clear`: delete the runs that have been over for this long, with their results "
             "if they were given no out_dir."},
    {.key = "json",
     .type = OPTION_BOOL,
     .flags = "--json",
     .fallback = "false",
     .help = "Print the list as JSON."},
    {0},
};

const Command command_runs = {
    .name = "runs",
    .summary = "List this user's ML/MM runs, newest first. `retort runs show|wait|cancel|forget "
               "ID...` prints a run's envelope, waits for it, stops it, or deletes its record. The "
               "start of an id is enough. `retort runs clear` deletes old runs.",
    .tables = (const Option *const[]){runs_options, NULL},
};

static const Option *const no_tables[] = {NULL};

const Command command_doctor = {
    .name = "doctor",
    .summary = "Give each part a small real job, and say how to fix what fails. It takes the "
               "options of `retort serve`. If Slurm is there, one short job is submitted.",
    .tables = no_tables,
};

static const Option config_options[] = {
    {.key = "wsl",
     .type = OPTION_BOOL,
     .flags = "--wsl",
     .help = "Start the server through wsl.exe, for a client that runs on Windows. Under WSL this "
             "is the default for the clients that are desktop programs."},
    {0},
};

const Command command_config = {
    .name = "config",
    .summary = "`retort config CLIENT` prints the entry for an MCP client, one of: " CLIENT_NAMES
               ". Options of `retort serve` may follow, and go into the entry.",
    .tables = (const Option *const[]){config_options, NULL},
};

const Command command_completion = {
    .name = "completion",
    .summary = "`retort completion bash`, or zsh, prints a script that completes the commands and "
               "options of Retort's programs.",
    .tables = no_tables,
};

const Command command_install_backend = {
    .name = "install-backend",
    .summary = "`retort install-backend NAME...` sets up the Python environment of each named "
               "backend: aimnet2, mace, orb, uma, or dft for DFT on a GPU. It needs micromamba, "
               "mamba or conda. RETORT_BACKENDS names another directory for the environments.",
    .tables = no_tables,
};
