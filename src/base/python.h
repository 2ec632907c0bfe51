/* Starting a Python that Retort has installed. */
#pragma once

/* Returns `envp` without the PYTHONHOME and PYTHONPATH of another Python, such as a CVMFS view's,
 * if `python` is Retort's own. The path is passed on as RETORT_PYTHONPATH, so that a worker which
 * runs a user's code can search it last. Takes ownership of `envp`. */
char **python_environment(char **envp, const char *python);
