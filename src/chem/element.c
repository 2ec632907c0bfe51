#include "chem/element.h"

#include "chem/units.h"

#include <math.h>

/* Standard atomic weights (IUPAC), and the covalent radii of Cordero et al. 2008 (sp3 carbon,
 * low-spin metals) except for hydrogen's. */
static const struct {
    const char *symbol;
    double mass;   /* u */
    double radius; /* angstrom */
} elements[] = {
    {"X", 0.000, 0.00},    {"H", 1.008, 0.40},    {"He", 4.003, 0.28},   {"Li", 6.940, 1.28},
    {"Be", 9.012, 0.96},   {"B", 10.810, 0.84},   {"C", 12.011, 0.76},   {"N", 14.007, 0.71},
    {"O", 15.999, 0.66},   {"F", 18.998, 0.57},   {"Ne", 20.180, 0.58},  {"Na", 22.990, 1.66},
    {"Mg", 24.305, 1.41},  {"Al", 26.982, 1.21},  {"Si", 28.085, 1.11},  {"P", 30.974, 1.07},
    {"S", 32.060, 1.05},   {"Cl", 35.450, 1.02},  {"Ar", 39.948, 1.06},  {"K", 39.098, 2.03},
    {"Ca", 40.078, 1.76},  {"Sc", 44.956, 1.70},  {"Ti", 47.867, 1.60},  {"V", 50.941, 1.53},
    {"Cr", 51.996, 1.39},  {"Mn", 54.938, 1.39},  {"Fe", 55.845, 1.32},  {"Co", 58.933, 1.26},
    {"Ni", 58.693, 1.24},  {"Cu", 63.546, 1.32},  {"Zn", 65.380, 1.22},  {"Ga", 69.723, 1.22},
    {"Ge", 72.630, 1.20},  {"As", 74.922, 1.19},  {"Se", 78.971, 1.20},  {"Br", 79.904, 1.20},
    {"Kr", 83.798, 1.16},  {"Rb", 85.468, 2.20},  {"Sr", 87.620, 1.95},  {"Y", 88.906, 1.90},
    {"Zr", 91.224, 1.75},  {"Nb", 92.906, 1.64},  {"Mo", 95.950, 1.54},  {"Tc", 97.907, 1.47},
    {"Ru", 101.070, 1.46}, {"Rh", 102.906, 1.42}, {"Pd", 106.420, 1.39}, {"Ag", 107.868, 1.45},
    {"Cd", 112.414, 1.44}, {"In", 114.818, 1.42}, {"Sn", 118.710, 1.39}, {"Sb", 121.760, 1.39},
    {"Te", 127.600, 1.38}, {"I", 126.904, 1.39},  {"Xe", 131.293, 1.40}, {"Cs", 132.905, 2.44},
    {"Ba", 137.327, 2.15}, {"La", 138.905, 2.07}, {"Ce", 140.116, 2.04}, {"Pr", 140.908, 2.03},
    {"Nd", 144.242, 2.01}, {"Pm", 144.913, 1.99}, {"Sm", 150.360, 1.98}, {"Eu", 151.964, 1.98},
    {"Gd", 157.250, 1.96}, {"Tb", 158.925, 1.94}, {"Dy", 162.500, 1.92}, {"Ho", 164.930, 1.92},
    {"Er", 167.259, 1.89}, {"Tm", 168.934, 1.90}, {"Yb", 173.054, 1.87}, {"Lu", 174.967, 1.87},
    {"Hf", 178.490, 1.75}, {"Ta", 180.948, 1.70}, {"W", 183.840, 1.62},  {"Re", 186.207, 1.51},
    {"Os", 190.230, 1.44}, {"Ir", 192.217, 1.41}, {"Pt", 195.084, 1.36}, {"Au", 196.967, 1.36},
    {"Hg", 200.592, 1.32}, {"Tl", 204.380, 1.45}, {"Pb", 207.200, 1.46}, {"Bi", 208.980, 1.48},
    {"Po", 208.982, 1.40}, {"At", 209.987, 1.50}, {"Rn", 222.018, 1.50}, {"Fr", 223.020, 2.60},
    {"Ra", 226.025, 2.21}, {"Ac", 227.028, 2.15}, {"Th", 232.038, 2.06}, {"Pa", 231.036, 2.00},
    {"U", 238.029, 1.96},  {"Np", 237.048, 1.90}, {"Pu", 244.064, 1.87}, {"Am", 243.061, 1.80},
    {"Cm", 247.070, 1.69},
};

int element_by_symbol(Span symbol) {
    symbol = span_trim(symbol);
    if (span_is(symbol, "D"))
        return HYDROGEN;
    for (int number = 1; number <= ELEMENT_LAST; number++)
        if (span_is(symbol, elements[number].symbol))
            return number;
    return 0;
}

int element_by_mass(double mass) {
    int nearest = 0;
    for (int number = 1; number <= ELEMENT_LAST; number++)
        if (fabs(elements[number].mass - mass) < fabs(elements[nearest].mass - mass))
            nearest = number;
    return fabs(elements[nearest].mass - mass) < 0.2 ? nearest : 0;
}

bool element_is_s_block_metal(int number) {
    static const int noble_gases[] = {2, 10, 18, 36, 54, 86};
    for (size_t i = 0; i < G_N_ELEMENTS(noble_gases); i++)
        if (number == noble_gases[i] + 1 || number == noble_gases[i] + 2)
            return true;
    return false;
}

bool element_is_metal(int number) {
    bool common = number == HYDROGEN || (number >= CARBON && number <= OXYGEN);
    return !common && !words_contain("X He B F Ne Si P S Cl Ar As Se Br Kr Te I Xe At Rn",
                                     elements[number].symbol);
}

int element_most_unpaired(int number) {
    static const char *const by_count[] = {
        [2] = "Ti Cu Nb Ta Rh Ir Ce Yb Pa", [3] = "V Ni Pr Tm", [4] = "Cr Co Mo W Tc Re Nd Er U Np",
        [5] = "Mn Fe Ru Os Pm Ho Pu",       [6] = "Sm Dy",      [7] = "Eu Gd Tb Am Cm"};
    for (int count = 2; count < (int)G_N_ELEMENTS(by_count); count++)
        if (words_contain(by_count[count], elements[number].symbol))
            return count;
    return 0;
}

const char *element_symbol(int number) {
    return elements[number].symbol;
}

Capitals element_capitals(int number) {
    const char *symbol = elements[number].symbol;
    return (Capitals){{symbol[0], g_ascii_toupper(symbol[1])}};
}

double element_mass(int number) {
    return elements[number].mass;
}

double element_radius(int number) {
    return elements[number].radius * BOHR_PER_ANGSTROM;
}
