/* `retort runs` */
#pragma once

/* `words` follow "runs". Returns the exit code. */
int runs_main(char *const *words);
