/* Input files of Gaussian and ORCA. */
#pragma once

#include "base/text.h"
#include "chem/layers.h"

#define GAUSSIAN_SUFFIXES ".gjf .com .gau"
#define ORCA_SUFFIXES ".inp"

/* What is read back. */
typedef struct {
    Structure *structure; /* elements and positions; the B-factors give the layers, if it has any */
    bool has_layers;
    bool lists_movable;       /* false if an ORCA input file has no ActiveAtoms */
    int charge, multiplicity; /* of the high-level region */
    char *digest;             /* or NULL */
} OniomInput;

/* "g16" or "orca": `given` if that is not NULL, and else what the suffix of `path` says. */
const char *oniom_input_mode(const char *given, const char *path, Error *error);

OniomInput *gaussian_parse(const GString *text, const char *path, Error *error);
OniomInput *orca_parse(const GString *text, const char *path, Error *error);
void oniom_input_free(OniomInput *oniom_input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OniomInput, oniom_input_free)

/* An input file holds no names, so it carries this digest of them, by which a reference file is
 * known to be in the same order: "atom-order-v1:" and half the SHA-256 of every atom's names. */
char *oniom_input_digest(const Structure *structure);

/* For the two parsers. */

typedef struct {
    int number;
    double x[3]; /* in the file's unit */
    Layer layer;
    bool fixed;
} OniomInputAtom;

/* With the digest that the text has. */
OniomInput *oniom_input_new(const GString *text);
/* From a GArray of OniomInputAtom. */
void oniom_input_set_atoms(OniomInput *oniom_input, const GArray *atoms, bool in_bohr);
/* The element at the start of a label such as C12, Cl-CL--1.0 or 6; 0 for none, or a ghost. */
int oniom_input_element(Span label);
/* Takes three coordinates off the front of `rest`. */
bool oniom_input_take_position(Span *rest, double x[3]);
