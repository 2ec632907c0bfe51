/* Retort's ML/MM bench as a C library. Link with -lretort; docs/python.md has an example.
 *
 * Calls may run side by side on any threads. None installs a signal handler, or changes the
 * working directory, the environment or the process's locale. A relative path starts from the
 * working directory, which must not change during a call. A failed allocation aborts. */
#ifndef RETORT_RETORT_H
#define RETORT_RETORT_H

#include <signal.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The factor by which the library converts the coordinates of files (CODATA 2018). */
#define RETORT_ANGSTROM_PER_BOHR 0.529177210903

/* These are also the exit codes of `mlmm`. */
typedef enum {
    RETORT_OK = 0,
    RETORT_FAILED = 1,     /* bad input, or a refusal by the system */
    RETORT_BAD_OPTION = 2, /* or a step that shrank to zero */
    RETORT_NO_RESULT = 3,  /* a search or an SCF failed */
    RETORT_INCOMPLETE = 4, /* the results are written, but are not converged or not verified */
    RETORT_INTERRUPTED = 130,
} RetortStatus;

/* Each text is one line of UTF-8. */
typedef struct {
    RetortStatus status;
    char message[1024];
    char hint[512]; /* what to do about it; may be empty */
} RetortError;

typedef enum { RETORT_OUTPUT, RETORT_WARNING } RetortChannel;

/* How a calculation reaches its caller. Any member may be NULL, as may a pointer to the whole. */
typedef struct {
    /* Takes progress and warnings in the place of standard output and standard error. The text is
     * one line or more, without the last line's end. Calls come one at a time, from any thread. */
    void (*print)(RetortChannel channel, const char *text, void *context);
    /* Set it, from another thread or a signal handler, to stop the calculation in good order. */
    const volatile sig_atomic_t *interrupt;
    /* Called when the input has been read, from where on `interrupt` is looked at often. A command
     * that computes no energies never calls it. */
    void (*on_interruptible)(void *context);
    void *context;
} RetortCaller;

/* "0.1.0" */
const char *retort_version(void);

/* Frees a text that the library has returned. */
void retort_free(char *text);

/* Runs a subcommand. `words` are what follows `mlmm` on a command line, ended by NULL.
 *
 * Unless `summary` is NULL, it receives the summary as JSON, also after a failure, and the caller
 * frees that. It receives NULL for an unknown subcommand, and for --help and --version, which
 * print to standard output. `error` is filled in unless the status is RETORT_OK. */
RetortStatus retort_run(const char *const *words, const RetortCaller *caller, char **summary,
                        RetortError *error);

/* A model that gives energies and gradients. It keeps its wavefunction from one geometry to the
 * next, so it serves one thread at a time. */
typedef struct RetortCalculator RetortCalculator;

/* `words` are the options of `mlmm sp` that describe the system and the level, ended by NULL;
 * docs/reference.md lists them. Returns NULL after a failure. `caller` is copied, and what it
 * points to must outlive the calculator.
 *
 * ML potentials, DFT and OpenMM run in worker processes. Those end with the thread that calls
 * this, and after an interrupt the calculator can only be freed. */
RetortCalculator *retort_calculator_new(const char *const *words, const RetortCaller *caller,
                                        RetortError *error);
void retort_calculator_free(RetortCalculator *calculator);

/* It lasts as long as the calculator. */
typedef struct {
    int n_atoms;
    const int *numbers;      /* atomic numbers; 0 for a massless site, as in OPC water */
    const double *positions; /* [n_atoms][3] in bohr: the input's, with molecules made whole */
    const bool *in_qm_region;
    const bool *movable; /* false for the atoms that a search would freeze */
    bool has_workers;
} RetortSystem;

const RetortSystem *retort_calculator_system(const RetortCalculator *calculator);

/* `positions` and `gradient` are [n_atoms][3]. Units are bohr and hartree. */
RetortStatus retort_calculator_evaluate(RetortCalculator *calculator, const double *positions,
                                        double *energy, double *gradient, RetortError *error);

/* The model, the count of its gradients and its warnings, as JSON with the fields of a summary.
 * The caller frees it. */
char *retort_calculator_summary(RetortCalculator *calculator);

#ifdef __cplusplus
}
#endif

#endif
