/* Where the optional backends' Python environments are. */
#pragma once

/* Those that cannot run without one. DFT has one only for a GPU. */
#define BACKENDS_WITH_ENVIRONMENT "uma orb mace aimnet2"

/* RETORT_BACKENDS, or else share/retort/backends; absolute. The caller frees it. */
char *backends_directory(void);
