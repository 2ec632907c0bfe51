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

GString *orca_compose(const DeckPlan *plan) {
    const Structure *structure = plan->structure;
    g_autofree char *digest = deck_digest(structure);
    GString *out = g_string_new("");
    g_string_printf(out, "# Written by Retort; %s\n%%pal nprocs %d end\n! %s\n! QMMM\n\n", digest,
                    plan->n_cores, plan->method);
    g_string_append_printf(out, "%%qmmm\n  ORCAFFFilename \"%s\"\n", plan->force_field);
    append_ranges(out, "QMAtoms", plan->in_model, structure->n_atoms);
    append_ranges(out, "ActiveAtoms", plan->movable, structure->n_atoms);
    g_string_append_printf(out, "  Charge_Total %d\n  Mult_Total %d\nend\n\n* xyz %d %d\n",
                           plan->total_charge, plan->total_multiplicity, plan->charge,
                           plan->multiplicity);
    for (int i = 0; i < structure->n_atoms; i++) {
        g_string_append_printf(out, "%-2s", element_symbol(structure->atoms[i].number));
        append_position(out, structure, i);
        g_string_append_c(out, '\n');
    }
    return g_string_append(out, "*\n");
}

static void append_atom(GString *out, const DeckPlan *plan, int atom, const char *type) {
    g_autofree char *label =
        g_strdup_printf("%s-%s-%.8f", element_symbol(plan->structure->atoms[atom].number), type,
                        plan->topology->charge[atom]);
    g_string_append_printf(out, " %-22s %2d", label, plan->movable[atom] ? 0 : -1);
    append_position(out, plan->structure, atom);
    g_string_append(out, plan->in_model[atom] ? " H" : " L");
    for (const DeckLink *link = plan->links; link < plan->links + plan->n_links; link++) {
        if (link->host != atom)
            continue;
        g_string_append_printf(out, " H-%s %d", gaussian_link_type(plan, link), link->inner + 1);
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

GString *gaussian_compose(const DeckPlan *plan, GPtrArray *losses) {
    g_autofree char *digest = deck_digest(plan->structure);
    g_autoptr(Graph) bonds = topology_bonds(plan->topology);
    g_autofree const char **types = gaussian_types(plan->topology, bonds);
    GString *out = g_string_new("");
    g_string_printf(out,
                    "%%chk=%s\n%%mem=%s\n%%nprocshared=%d\n#p oniom(%s:amber=softonly)\n"
                    "scf=(xqc,intrep,maxconventionalcyc=80) nosymm iop(2/15=3)\n"
                    "geom=connectivity Amber=(FirstEquiv)\n\nWritten by Retort; %s\n\n",
                    plan->checkpoint, plan->memory, plan->n_cores, plan->method, digest);
    g_string_append_printf(out, "%d %d %d %d %d %d\n", plan->total_charge, plan->total_multiplicity,
                           plan->charge, plan->multiplicity, plan->charge, plan->multiplicity);
    for (int atom = 0; atom < plan->structure->n_atoms; atom++)
        append_atom(out, plan, atom, types[atom]);
    append_connectivity(g_string_append_c(out, '\n'), bonds);
    gaussian_append_parameters(g_string_append_c(out, '\n'), plan, bonds, types, losses);
    return g_string_append_c(out, '\n');
}
