/* `retort completion bash|zsh`: a script made from the option tables. */
#include "base/error.h"
#include "base/text.h"
#include "options/commands.h"
#include "options/help.h"
#include "server/tools/setup.h"

#include <stdio.h>

/* Each function offers words. Where it offers none, the shell offers files. */
static const char *const opening =
    "_retort_offer() {\n"
    "    COMPREPLY=($(compgen -W \"$1\" -- \"${COMP_WORDS[COMP_CWORD]}\"))\n"
    "}\n";

static void print_flags(const Command *command) {
    for (OptionWalk walk = {.command = command}; option_next(&walk);) {
        const Option *row = walk.row;
        g_autofree char *negative =
            row->flags && row->type == OPTION_BOOL ? option_name(row, true) : NULL;
        if (row->flags)
            printf("%s %s%s", row->flags, negative ? negative : "", negative ? " " : "");
    }
    fputs("--help", stdout);
}

/* `first` are the words that may follow the command's name. */
static void print_function(const char *name, const Command *command, const char *first) {
    printf("_retort_%s() {\n    case ${COMP_WORDS[COMP_CWORD-1]} in\n", name);
    for (OptionWalk walk = {.command = command}; option_next(&walk);) {
        const Option *row = walk.row;
        g_autofree char *pattern = row->flags ? g_strdelimit(g_strdup(row->flags), " ", '|') : NULL;
        if (pattern && row->type == OPTION_CHOICE)
            printf("    %s) _retort_offer '%s'; return;;\n", pattern, row->choices);
    }
    if (first)
        printf("    %s) _retort_offer '%s';;\n", name, first);
    fputs("    esac\n    case ${COMP_WORDS[COMP_CWORD]} in -*) _retort_offer '", stdout);
    print_flags(command);
    puts("';; esac\n}");
}

static void print_program(const char *program, const char *commands) {
    printf("_retort_program_%s() {\n"
           "    COMPREPLY=()\n"
           "    if [ \"$COMP_CWORD\" = 1 ]; then _retort_offer '%s --help --version'; return; fi\n"
           "    case ' %s ' in *\" ${COMP_WORDS[1]} \"*) \"_retort_${COMP_WORDS[1]}\";; esac\n"
           "}\n"
           "complete -o default -F _retort_program_%s %s\n",
           program, commands, commands, program, program);
}

static void print_script(void) {
    fputs(opening, stdout);
    print_function("serve", &command_serve, NULL);
    print_function("doctor", &command_serve, NULL);
    print_function("config", &command_serve, CLIENT_NAMES);
    print_function("runs", &command_runs, "list show wait cancel forget clear");
    print_function("completion", &command_completion, "bash zsh");
    print_function("install-backend", &command_install_backend, "aimnet2 mace orb uma dft");
    print_program("retort", "serve runs install-backend doctor config completion");
    puts("complete -o default -F _retort_serve root_mcp_server mlmm-mcp");
    g_autoptr(GString) names = g_string_new("");
    for (const Command *const *command = mlmm_commands; *command; command++) {
        print_function((*command)->name, *command, NULL);
        g_string_append_printf(names, "%s%s", names->len ? " " : "", (*command)->name);
    }
    print_program("mlmm", names->str);
}

int completion_main(char *const *words) {
    if (help_if_asked("retort", &command_completion, words))
        return 0;
    if (!words[0] || words[1] || !words_contain("bash zsh", words[0])) {
        Error error;
        error_set(&error, ERROR_USAGE, "write `retort completion bash` or `retort completion zsh`",
                  "one shell must be named");
        return error_report(&error);
    }
    if (span_is(span_of(words[0]), "zsh"))
        puts("autoload -U +X bashcompinit && bashcompinit");
    print_script();
    return 0;
}
