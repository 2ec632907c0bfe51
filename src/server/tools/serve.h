/* `retort serve` */
#pragma once

#include "options/settings.h"

/* Reads the options of `retort serve`, and refuses any that would have no effect. `bench` is the
 * default, which --tools replaces. */
bool serve_read_words(Settings *settings, const char **bench, char *const *words, Error *error);

/* `words` are its options. `bench` is "root", "mlmm" or "all": what to serve unless they say
 * otherwise. Returns the exit code. */
int serve_main(const char *bench, char *const *words);
