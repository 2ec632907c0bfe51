/* The values of a command's options: defaults < environment < YAML < what was typed. */
#pragma once

#include "base/json.h"
#include "options/option.h"

typedef struct {
    const Command *command;
    json_t *values;   /* key -> typed value, for every option that has one */
    json_t *given;    /* for those that the user set: true, or false if it was in YAML */
    json_t *warnings; /* strings */
    GPtrArray *lent;  /* what settings_strings returned */
} Settings;

/* Starts from the defaults. */
void settings_init(Settings *settings, const Command *command);
void settings_clear(Settings *settings);

/* Reads the words after the subcommand. */
bool settings_parse(Settings *settings, char *const *words, Error *error);
/* Sets one option from its text. A list grows by one entry. */
bool settings_set(Settings *settings, const Option *option, const char *text, Error *error);
/* Applies the environment, then checks for options that are missing or have no effect. */
bool settings_finish(Settings *settings, Error *error);

/* The key must be one of the command's. An option without a value gives NULL, 0 or false. */
bool settings_given(const Settings *settings, const char *key);
/* On the command line, and not just in YAML. */
bool settings_typed(const Settings *settings, const char *key);
bool settings_bool(const Settings *settings, const char *key);
int settings_int(const Settings *settings, const char *key);
double settings_real(const Settings *settings, const char *key);
const char *settings_text(const Settings *settings, const char *key);
const json_t *settings_list(const Settings *settings, const char *key);
/* A list, ended by NULL and perhaps empty. It lasts as long as the settings. */
const char *const *settings_strings(const Settings *settings, const char *key);
/* NAN unless it was given. */
double settings_real_if_given(const Settings *settings, const char *key);
