#include "io/oniom_input_write.h"

#include "chem/element.h"
#include "io/oniom_input.h"

static void append_position(GString *out, const Structure *structure, int atom) {
    Vec position = vec_scale(ANGSTROM_PER_BOHR, vec_at(structure->x, atom));
    g_string_append_printf(out, " %15.8f %15.8f %15.8f", position.x, position.y, position.z);
}

static void append_ranges(GString *out, const char *keyword, const bool *mask, int n_atoms) {
    g_string_append_printf(out, "  %s {", keyword);
    for (int first = 0, last = 0; first < n_atoms; first = ++last) {
        if (!mask[first])
            continue;
        while (last + 1 < n_atoms && mask[last + 1])
            last++;
        g_string_append_printf(out, last > first ? "%s%d:%d" : "%s%d",
                               out->str[out->len - 1] == '{' ? "" : " ", first, last);
    }
    g_string_append(out, "} end\n");
}

GString *orca_compose(const OniomInputOptions *options, GPtrArray *losses) {
    oniom_input_list_losses(options->topology, losses);
    const Structure *structure = options->structure;
    g_autofree char *digest = oniom_input_digest(structure);
    GString *out = g_string_new("");
    g_string_printf(out, "# Written by Retort; %s\n%%pal nprocs %d end\n! %s\n! QMMM\n\n", digest,
                    options->n_cores, options->method);
    g_string_append_printf(out, "%%qmmm\n  ORCAFFFilename \"%s\"\n", options->force_field);
    g_string_append_printf(out, "  Embedding %s\n",
                           options->electrostatic ? "Electrostatic" : "Mechanical");
    append_ranges(out, "QMAtoms", options->in_qm, structure->n_atoms);
    append_ranges(out, "ActiveAtoms", options->movable, structure->n_atoms);
    g_string_append_printf(out, "  Charge_Total %d\n  Mult_Total %d\nend\n\n* xyz %d %d\n",
                           options->total_charge, options->total_multiplicity, options->charge,
                           options->multiplicity);
    for (int i = 0; i < structure->n_atoms; i++) {
        g_string_append_printf(out, "%-2s", element_symbol(structure->atoms[i].number));
        append_position(out, structure, i);
        g_string_append_c(out, '\n');
    }
    return g_string_append(out, "*\n");
}

static void append_atom(GString *out, const OniomInputOptions *options, int atom,
                        const char *type) {
    g_autofree char *label =
        g_strdup_printf("%s-%s-%.8f", element_symbol(options->structure->atoms[atom].number), type,
                        options->topology->charge[atom]);
    g_string_append_printf(out, " %-22s %2d", label, options->movable[atom] ? 0 : -1);
    append_position(out, options->structure, atom);
    g_string_append(out, options->in_qm[atom] ? " H" : " L");
    for (const OniomInputLink *link = options->links; link < options->links + options->n_links;
         link++) {
        if (link->m1 != atom)
            continue;
        g_string_append_printf(out, " H-%s %d", gaussian_link_type(options, link), link->q1 + 1);
        if (link->scale > 0)
            g_string_append_printf(out, " %.6f", link->scale);
    }
    g_string_append_c(out, '\n');
}

static void append_connectivity(GString *out, const Graph *bonds) {
    for (int atom = 0; atom < bonds->n_nodes; atom++) {
        g_string_append_printf(out, " %d", atom + 1);
        for (int i = 0; i < graph_degree(bonds, atom); i++)
            if (graph_neighbours(bonds, atom)[i] > atom)
                g_string_append_printf(out, " %d 1.0", graph_neighbours(bonds, atom)[i] + 1);
        g_string_append_c(out, '\n');
    }
}

GString *gaussian_compose(const OniomInputOptions *options, GPtrArray *losses) {
    g_autofree char *digest = oniom_input_digest(options->structure);
    g_autoptr(Graph) bonds = topology_bonds(options->topology);
    g_autofree const char **types = gaussian_types(options->topology, bonds);
    GString *out = g_string_new("");
    g_string_printf(out,
                    "%%chk=%s\n%%mem=%s\n%%nprocshared=%d\n#p oniom(%s:amber=softonly)%s\n"
                    "scf=(xqc,intrep,maxconventionalcyc=80) nosymm iop(2/15=3)\n"
                    "geom=connectivity Amber=(FirstEquiv)\n\nWritten by Retort; %s\n\n",
                    options->checkpoint, options->memory, options->n_cores, options->method,
                    options->electrostatic ? "=embedcharge" : "", digest);
    g_string_append_printf(out, "%d %d %d %d %d %d\n", options->total_charge,
                           options->total_multiplicity, options->charge, options->multiplicity,
                           options->charge, options->multiplicity);
    for (int atom = 0; atom < options->structure->n_atoms; atom++)
        append_atom(out, options, atom, types[atom]);
    append_connectivity(g_string_append_c(out, '\n'), bonds);
    gaussian_append_parameters(g_string_append_c(out, '\n'), options, bonds, types, losses);
    return g_string_append_c(out, '\n');
}
