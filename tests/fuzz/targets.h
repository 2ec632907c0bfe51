/* Each parser of users' input, as a function of arbitrary bytes. What it accepts is then used as a
 * command would use it. tests/fuzz/corpus/<name> holds its seeds and what once broke it. */
#pragma once

#include "chem/structure.h"

#include <stdint.h>

typedef struct {
    const char *name;
    /* Returns whether the input was accepted. */
    gboolean (*run)(const GString *input);
} FuzzTarget;

/* A client's side of an MCP conversation. It is accepted if it gets no error of the protocol. */
gboolean fuzz_messages(const GString *input);

/* mm-parm's --states and --ligand. */
gboolean fuzz_states(const GString *input);
gboolean fuzz_definition(const GString *input);
/* The steps of mm-parm that need no other program, with every unusual residue as a ligand. */
void fuzz_prepare(const Structure *structure);

/* Ends with a target without a name. */
extern const FuzzTarget fuzz_targets[];

/* libFuzzer's way in, which entry.c defines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
