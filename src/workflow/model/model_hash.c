/* It is taken from the values in use, and not from the options or the files' bytes: a changed
 * default alters it, and a topology that is saved again does not. */
#include "workflow/model/model_hash.h"

#include "chem/extra_points.h"

#include <string.h>

/* Raise it with any change to how an energy follows from what is hashed here. */
enum { ENERGY_DEFINITION = 2 };

static void add_ints(GChecksum *sum, const int *values, int count) {
    g_checksum_update(sum, (const guchar *)&count, sizeof count);
    g_checksum_update(sum, (const guchar *)values, (gssize)((size_t)count * sizeof *values));
}

/* In single precision, since the last bits depend on the processor. */
static void add_reals(GChecksum *sum, const double *values, int count) {
    for (int i = 0; values && i < count; i++) {
        float value = (float)values[i];
        g_checksum_update(sum, (const guchar *)&value, sizeof value);
    }
}

static void add_text(GChecksum *sum, const char *text) {
    g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

/* A file stands for its content, wherever it lies. */
static void add_file(GChecksum *sum, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file)
        g_checksum_update(sum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
    else
        add_text(sum, path); /* a directory, or a basis that PySCF has */
}

static void add_term(GChecksum *sum, TermKind kind, const Term *term) {
    add_ints(sum, term->atoms, term_n_atoms(kind));
    if (kind == TERM_CMAP)
        add_ints(sum, &term->map, 1);
    else if (kind == TERM_TORSION)
        add_reals(sum,
                  (double[]){term->torsion.k, term->torsion.cos_phase, term->torsion.sin_phase,
                             term->torsion.n},
                  4);
    else if (kind == TERM_PAIR || kind == TERM_PAIR14)
        add_reals(sum, (double[]){term->pair.qq, term->pair.a, term->pair.b, term->pair.c}, 4);
    else
        add_reals(sum, (double[]){term->harmonic.k, term->harmonic.rest}, 2);
}

static void add_topology(GChecksum *sum, const Topology *topology, bool without_cmap) {
    int n_pairs = topology->n_types * topology->n_types;
    add_reals(sum, topology->charge, topology->n_atoms);
    add_ints(sum, topology->type, topology->n_atoms);
    add_reals(sum, topology->lj_a, n_pairs);
    add_reals(sum, topology->lj_b, n_pairs);
    add_reals(sum, topology->lj_c, n_pairs);
    for (int atom = 0; atom < topology->n_atoms; atom++)
        add_ints(sum, graph_neighbours(topology->excluded, atom),
                 graph_degree(topology->excluded, atom));
    for (TermKind kind = 0; kind < N_TERM_KINDS; kind++)
        for (guint i = 0; !(kind == TERM_CMAP && without_cmap) && i < topology->terms[kind]->len;
             i++)
            add_term(sum, kind, &g_array_index(topology->terms[kind], Term, i));
    for (const TorsionMap *map = topology->maps; map < topology->maps + topology->n_maps; map++)
        add_reals(sum, map->energy, map->size * map->size);
    for (guint i = 0; i < extra_points_count(topology->names->extra_points); i++) {
        const ExtraPoint *point = &g_array_index(topology->names->extra_points, ExtraPoint, i);
        add_ints(sum, point->parents, point->n_parents);
    }
}

static void add_region(GChecksum *sum, const System *system) {
    const QmRegion *region = system->region;
    add_ints(sum, (int[]){system->charge, system->multiplicity}, 2);
    add_ints(sum, region->real, region->n_real);
    for (const LinkAtom *link = region->links; link < region->links + region->n_links; link++) {
        add_ints(sum, (int[]){link->q1, link->m1, (int)region->method}, 3);
        add_reals(sum, (double[]){link->place, link->k, link->rest}, 3);
    }
}

static void add_level(GChecksum *sum, const Level *level) {
    add_text(sum, level->backend);
    (level->method_is_file ? add_file : add_text)(sum, level->method);
    if (level->ml.script) {
        add_text(sum, level->ml.factory);
        add_text(sum, level->ml.model);
    }
    if (level->kind == LEVEL_DFT) {
        add_ints(sum, &level->dft.grid_level, 1);
        add_file(sum, level->dft.basis);
    }
    if (level->dft.density_fit)
        add_text(sum, "density-fitted");
}

void model_compute_hash(const System *system, const Level *level, const EmbeddingCharges *charges,
                        bool without_cmap, char *hash) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_ints(sum, &(int){ENERGY_DEFINITION}, 1);
    add_ints(sum, system->numbers, system->structure->n_atoms);
    if (system->topology)
        add_topology(sum, system->topology, without_cmap);
    if (system->region) {
        add_region(sum, system);
        add_level(sum, level);
        if (level_polarises_spin(level, system->multiplicity, charges != NULL))
            add_text(sum, "spin-polarised");
    }
    if (charges) {
        add_ints(sum, charges->atoms, charges->size);
        add_reals(sum, charges->charges, charges->size);
    }
    g_stpcpy(hash, g_checksum_get_string(sum));
}
