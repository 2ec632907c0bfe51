/* An option is declared once, as a row of a table. Its flag, YAML key, MCP parameter, help line
 * and entry in the reference all come from that row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    OPTION_BOOL,
    OPTION_INT,
    OPTION_REAL,
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_CHOICE,
    OPTION_ATOMS, /* "1,5,8-12"; in YAML also a list */
    OPTION_LIST,  /* texts: the flag may be repeated */
} OptionType;

enum {
    OPTION_REQUIRED = 1 << 0,
    OPTION_ADVANCED = 1 << 1, /* shown only by --help-advanced */
    OPTION_POSITIVE = 1 << 2,
    OPTION_NOT_NEGATIVE = 1 << 3,
    OPTION_TOOL_NEEDS = 1 << 4, /* required by the tool, though the command line has a default */
    OPTION_GROUPED = 1 << 5,    /* a list whose flag takes several words: -i A B C */
    OPTION_POSITIONAL = 1 << 6, /* a list that also takes the words that follow no flag */
    OPTION_RARE = 1 << 7,       /* a parameter only of the tools that name it in `tool_also` */
};

/* Lists inside a row are separated by spaces; the first entry is the usual one. */
typedef struct {
    const char *key; /* the name that the code asks for */
    OptionType type;
    unsigned traits;
    const char *flags;     /* "-i --input"; a second long one is mlmm-toolkit's */
    const char *off_flags; /* a boolean's negative besides --no-<name> */
    const char *yaml;      /* "calc.model_charge" */
    const char *variable;  /* an environment variable that replaces the default */
    /* Its name in the command's MCP tool. A list may have several, which add to it in order;
     * "name[]" is an optional array, and "name?" an optional entry. */
    const char *parameter;
    const char *fallback; /* the default, as a user would type it */
    const char *choices;
    const char *needs; /* keys; if none of them is set, giving this one is warned of */
    const char *unit;
    const char *help;
    /* What its tool says in the place of `help`, for agents pay for every word in every tool. It
     * has one line for each name in `parameter`, and is empty if the name and the choices say all.
     */
    const char *brief;
} Option;

typedef struct Command {
    const char *name;    /* as typed after the program's */
    const char *summary; /* one line */
    /* Tables of rows, each ended by a row without a key; the list ends with NULL. A row hides
     * those of later tables that have its key. */
    const Option *const *tables;
    const struct Command *const *parts; /* commands that it hands its YAML file to; may be NULL */
    bool is_stage;                      /* writes its files and a summary into --out-dir */
    bool always_summary;                /* writes summary.json alone, without being asked */
    const char *tool;
    const char *tool_title;
    const char *tool_description;
    const char *tool_also;     /* the rare parameters that it offers */
    const char *tool_reserved; /* flags that a utility's extra_args may not hold, besides -o's */
    bool tool_only_reads;      /* the tool writes no file */
    bool tool_omits_output;    /* a utility whose summary has all that it prints */
    bool tool_returns_image;   /* the PNG file that its summary names as `image` */
} Command;

/* Walks a command's rows: for (OptionWalk walk = {command}; option_next(&walk);) walk.row ... */
typedef struct {
    const Command *command;
    const Option *row;
    size_t table;
} OptionWalk;

bool option_next(OptionWalk *walk);
const Option *option_by_key(const Command *command, const char *key);
/* Long flags ignore case. `negated` says whether it is a boolean's negative form. */
const Option *option_by_flag(const Command *command, const char *flag, bool *negated);

/* Its parameters in this command's tool, as in the row; NULL if it has none there. */
const char *option_parameters(const Command *command, const Option *option);

/* The flag to pass or to quote: the first long one (negative if `negated`), else its YAML
 * key, else its own. The caller frees it. */
char *option_name(const Option *option, bool negated);
