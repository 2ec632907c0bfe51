/* The whole `mlmm` program. */
#pragma once

/* `words` are the arguments after its name. Returns the exit code. */
int mlmm_main(char *const *words);
