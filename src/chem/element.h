/* The periodic table. Atomic number 0 means unknown. */
#pragma once

#include "base/text.h"

enum {
    HYDROGEN = 1,
    CARBON = 6,
    NITROGEN = 7,
    OXYGEN = 8,
    PHOSPHORUS = 15,
    SULFUR = 16,
    ELEMENT_LAST = 96
};

/* In any letter case; D is hydrogen. */
int element_by_symbol(Span symbol);
/* The element whose standard weight is within 0.2 u. */
int element_by_mass(double mass);

bool element_is_metal(int number);
/* An alkali or an alkaline earth metal. */
bool element_is_s_block_metal(int number);
/* The most unpaired d or f electrons that a metal has in its usual compounds. It is 0 where those
 * have closed shells, as with zinc, lanthanum, silver or platinum, and for any other element. */
int element_most_unpaired(int number);

const char *element_symbol(int number);
/* "CL", as PDB files have it. Use as element_capitals(n).text. */
typedef struct {
    char text[3];
} Capitals;
Capitals element_capitals(int number);
double element_mass(int number);   /* u */
double element_radius(int number); /* covalent, bohr */
