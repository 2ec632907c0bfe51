#include "workflow/analysis/residues.h"

#include "base/system.h"
#include "chem/residue.h"
#include "math/vector.h"
#include "qmmm/embedding.h"
#include "workflow/analysis/potential_change.h"

static size_t row_length(const ResidueAnalysis *analysis) {
    return N_EFFECTS + (size_t)analysis->bonds->len;
}

static size_t block_length(const ResidueAnalysis *analysis) {
    return (size_t)analysis->n_residues * row_length(analysis) +
           (size_t)analysis->bonds->len * N_STATES;
}

/* That after the last residue's has the whole fields. */
static double *row_of(const ResidueAnalysis *analysis, int conformer, int residue) {
    return analysis->values + (size_t)conformer * block_length(analysis) +
           (size_t)residue * row_length(analysis);
}

/* A free amino acid is a ligand, as is SAM, whose atoms have the same names. */
static bool is_in_chain(const Structure *structure, const Graph *bonds, int start, int end) {
    if (!residue_has_backbone(structure, start))
        return false;
    for (const char *const *name = (const char *[]){"N", "C", NULL}; *name; name++) {
        int atom = structure_find(structure, start, end, *name);
        for (int i = 0; i < graph_degree(bonds, atom); i++)
            if (graph_neighbours(bonds, atom)[i] < start || graph_neighbours(bonds, atom)[i] >= end)
                return true;
    }
    return false;
}

ResidueAnalysis residue_analysis_new(const Task *task, const Frames *states, int n_conformers) {
    const System *system = task_system(task);
    const Structure *structure = system->structure;
    ResidueAnalysis analysis = {task, n_conformers, .part = g_new(int, structure->n_atoms),
                                task_bond_changes_along(task, states)};
    g_autoptr(Graph) bonds = topology_bonds(system->topology);
    g_autofree int *starts = structure_residue_starts(structure, &analysis.n_residues);
    analysis.residues = g_new(ResidueInfo, analysis.n_residues);
    for (int r = 0; r < analysis.n_residues; r++) {
        int start = starts[r];
        int end = starts[r + 1];
        bool has_backbone = is_in_chain(structure, bonds, start, end);
        analysis.residues[r] =
            (ResidueInfo){start,
                          end,
                          memchr(system->in_qm + start, true, (size_t)(end - start)),
                          has_backbone,
                          atom_is_in_water(&structure->atoms[start]),
                          false};
        for (int atom = start; atom < end; atom++)
            analysis.part[atom] =
                2 * r + (has_backbone && atom_is_backbone(structure, bonds, atom));
    }
    analysis.values = vector_new((size_t)n_conformers * block_length(&analysis));
    return analysis;
}

void residue_analysis_clear(ResidueAnalysis *analysis) {
    g_free(analysis->residues);
    g_free(analysis->part);
    g_clear_pointer(&analysis->bonds, g_array_unref);
    g_free(analysis->values);
}

typedef struct {
    ChargedState of[N_STATES];
} ChargedStates;

static void charged_states_clear(ChargedStates *states) {
    for (int state = 0; state < N_STATES; state++)
        charged_state_clear(&states->of[state]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChargedStates, charged_states_clear)

static bool charged_states_set(ChargedStates *charged, const Task *task, const Frames *states,
                               Error *error) {
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, state);
        if (!charged_state_set(&charged->of[state], task, x, error))
            return false;
    }
    return true;
}

/* By part: the change of all of the force field's Coulomb terms that have one of its atoms. */
static double *coulomb_change(const ResidueAnalysis *analysis, const double *potential,
                              const double *from, const double *to) {
    const Topology *topology = task_system(analysis->task)->topology;
    const int *part = analysis->part;
    double *energies = vector_new(2 * (size_t)analysis->n_residues);
    for (int a = 0; a < topology->n_atoms; a++) {
        energies[part[a]] += topology->charge[a] * potential[a];
        for (int b = a + 1; b < analysis->residues[part[a] / 2].end;
             b++) /* which were counted twice */
            if (part[b] == part[a] && !graph_joins(topology->excluded, a, b))
                energies[part[a]] -= COULOMB * topology->charge[a] * topology->charge[b] *
                                     (1 / atom_distance(to, a, b) - 1 / atom_distance(from, a, b));
    }
    for (const TermKind *kind = (const TermKind[]){TERM_PAIR14, TERM_PAIR, N_TERM_KINDS};
         *kind != N_TERM_KINDS; kind++)
        for (guint i = 0; i < topology->terms[*kind]->len; i++) {
            const Term *term = &g_array_index(topology->terms[*kind], Term, i);
            int a = term->atoms[0];
            int b = term->atoms[1];
            double change =
                term->pair.qq * (1 / atom_distance(to, a, b) - 1 / atom_distance(from, a, b));
            energies[part[a]] += change;
            energies[part[b]] += part[b] == part[a] ? 0 : change;
        }
    return energies;
}

/* Sets the first-order effects on the difference between the reactant and another state. */
static void set_effects(ResidueAnalysis *analysis, int conformer, const Model *model,
                        const ChargedStates *states, ReactionState state) {
    const System *system = model->system;
    const ChargedState *from = &states->of[STATE_REACTANT];
    g_auto(PotentialChange) change = potential_change_new(model, from, &states->of[state]);
    g_autofree double *energies =
        coulomb_change(analysis, change.force_field, from->x, states->of[state].x);
    g_autofree double *direct = vector_new(2 * (size_t)analysis->n_residues);
    for (int atom = 0; atom < system->structure->n_atoms; atom++) {
        double charge = system->in_qm[atom] ? NAN : system->topology->charge[atom];
        energies[analysis->part[atom]] += charge * change.polarised[atom];
        direct[analysis->part[atom]] += charge * change.region[atom];
    }
    for (size_t r = 0; r < (size_t)analysis->n_residues; r++) {
        double *row = row_of(analysis, conformer, (int)r);
        row[state == STATE_TS ? EFFECT_BARRIER : EFFECT_REACTION] = -energies[2 * r];
        row[state == STATE_TS ? EFFECT_BACKBONE_BARRIER : EFFECT_BACKBONE_REACTION] =
            analysis->residues[r].has_backbone ? -energies[2 * r + 1] : NAN;
        if (state == STATE_TS) {
            row[EFFECT_FIRST_ORDER] = -energies[2 * r];
            row[EFFECT_DIRECT] = -direct[2 * r];
        }
    }
}

static void set_field(ResidueAnalysis *analysis, int conformer, const EmbeddingCharges *charges,
                      const double *x, guint index, ReactionState state) {
    BondChange bond = g_array_index(analysis->bonds, BondChange, index);
    Vec middle = vec_scale(0.5, vec_add(vec_at(x, bond.a), vec_at(x, bond.b)));
    Vec along = vec_unit(vec_between(x, bond.a, bond.b));
    for (int i = 0; i < charges->size; i++) {
        Vec away = vec_sub(middle, vec_at(x, charges->atoms[i]));
        double field = charges->charges[i] * vec_dot(away, along) / pow(vec_norm(away), 3);
        row_of(analysis, conformer, analysis->n_residues)[index * N_STATES + state] += field;
        if (state == STATE_TS)
            row_of(analysis, conformer, analysis->part[charges->atoms[i]] / 2)[N_EFFECTS + index] +=
                field;
    }
}

static bool first_order(ResidueAnalysis *analysis, int conformer, const Task *task,
                        const Frames *states, Error *error) {
    const Model *model = task->calculator->model;
    g_auto(ChargedStates) charged = {0};
    if (!charged_states_set(&charged, task, states, error))
        return false;
    set_effects(analysis, conformer, model, &charged, STATE_TS);
    set_effects(analysis, conformer, model, &charged, STATE_PRODUCT);
    g_autoptr(EmbeddingCharges) all = embedding_charges_new(
        model->system->topology, model->system->region, states->base, INFINITY);
    for (guint bond = 0; bond < analysis->bonds->len; bond++)
        for (int state = 0; state < N_STATES; state++)
            set_field(analysis, conformer, all, charged.of[state].x, bond, (ReactionState)state);
    return true;
}

/* The high level's part of each state's energy, without the charges of one part. */
static bool energies_without(const ResidueAnalysis *analysis, const Task *task, int part,
                             const ChargedStates *states, double *energies, Error *error) {
    const Calculator *calculator = task->calculator;
    System system = *task_system(task);
    Topology topology = *system.topology;
    g_autofree double *charges = topology.charge =
        vector_copy((size_t)topology.n_atoms, topology.charge);
    OniomOptions oniom = calculator->oniom;
    for (int atom = 0; atom < topology.n_atoms; atom++)
        charges[atom] = analysis->part[atom] == part ? 0 : charges[atom];
    oniom.topology = system.topology = &topology;
    g_autoptr(Model) model =
        model_new(&system, &calculator->model->options, states->of[0].x, &(Log){0}, error);
    g_autoptr(QmState) state =
        model ? qm_state_new(calculator->engine, model_point_charges(model),
                             &task->calculator->counts, states->of[0].sites, error)
              : NULL;
    g_autofree double *gradient = vector_new(model_site_dimension(calculator->model));
    for (int i = 0; i < N_STATES; i++) {
        QmPoint point = {states->of[i].sites, .gradient = gradient};
        if (!state || !carry_on(system_interrupted, error) || !qm_evaluate(state, &point, 1, error))
            return false;
        energies[i] =
            point.energy - embedding_coulomb_energy(&oniom, model->charges, states->of[i].x);
    }
    return true;
}

/* The force field's part is linear in a part's charges, but for their pairs among themselves, so
 * it is exact already. */
static bool recompute(ResidueAnalysis *analysis, int conformer, const Task *task,
                      const Frames *states, Error *error) {
    const Topology *topology = task_system(task)->topology;
    g_auto(ChargedStates) charged = {0};
    if (!charged_states_set(&charged, task, states, error))
        return false;
    const ChargedState *of = charged.of;
    g_auto(PotentialChange) rise =
        potential_change_new(task->calculator->model, &of[STATE_REACTANT], &of[STATE_TS]);
    g_auto(PotentialChange) whole =
        potential_change_new(task->calculator->model, &of[STATE_REACTANT], &of[STATE_PRODUCT]);
    for (int r = 0; r < analysis->n_residues; r++) {
        double without[N_STATES];
        double *row = row_of(analysis, conformer, r);
        if (!analysis->residues[r].recomputed)
            continue;
        if (!energies_without(analysis, task, 2 * r, &charged, without, error))
            return false;
        double shift = without[STATE_REACTANT] - of[STATE_REACTANT].energy;
        row[EFFECT_BARRIER] += without[STATE_TS] - of[STATE_TS].energy - shift;
        row[EFFECT_REACTION] += without[STATE_PRODUCT] - of[STATE_PRODUCT].energy - shift;
        for (int atom = analysis->residues[r].start; atom < analysis->residues[r].end; atom++) {
            double charge = analysis->part[atom] == 2 * r ? topology->charge[atom] : 0;
            row[EFFECT_BARRIER] += charge * rise.polarised[atom];
            row[EFFECT_REACTION] += charge * whole.polarised[atom];
        }
    }
    return true;
}

typedef struct {
    double *values;
    size_t length;
} ConformerValues;

static void values_archive(Archive *archive, void *block) {
    archive_doubles(archive, ((ConformerValues *)block)->values,
                    ((ConformerValues *)block)->length);
}

static bool restore_or_run(ResiduePass pass, const char *name, ResidueAnalysis *analysis,
                           int conformer, const Task *task, const Frames *states, Error *error) {
    ConformerValues block = {row_of(analysis, conformer, 0), block_length(analysis)};
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(task->checkpoints, name, values_archive, &block);
    bool restored = false;
    checkpoint_depend(checkpoint, states->base, task_dimension(task) * sizeof(double));
    checkpoint_depend(checkpoint, states->values->data, states->values->len * sizeof(double));
    for (int r = 0; r < analysis->n_residues; r++)
        checkpoint_depend(checkpoint, &analysis->residues[r].recomputed, sizeof(bool));
    return checkpoint_load(checkpoint, &restored, error) &&
           (restored || (pass(analysis, conformer, task, states, error) &&
                         checkpoint_save(checkpoint, true, error)));
}

bool residues_to_first_order(ResidueAnalysis *analysis, int conformer, const Task *task,
                             const Frames *states, Error *error) {
    return restore_or_run(first_order, "residues", analysis, conformer, task, states, error);
}

bool residues_recompute(ResidueAnalysis *analysis, int conformer, const Task *task,
                        const Frames *states, Error *error) {
    return restore_or_run(recompute, "leading", analysis, conformer, task, states, error);
}

static Spread spread_of(const ResidueAnalysis *analysis, const double *first) {
    int n = analysis->n_conformers;
    double mean = 0;
    double squares = 0;
    for (int i = 0; i < n; i++)
        mean += first[(size_t)i * block_length(analysis)] / n;
    for (int i = 0; i < n; i++)
        squares += pow(first[(size_t)i * block_length(analysis)] - mean, 2);
    double deviation = n > 1 ? sqrt(squares / (n - 1)) : NAN;
    return (Spread){mean, deviation, deviation / sqrt(n)};
}

Spread residue_effect(const ResidueAnalysis *analysis, int residue, int effect) {
    return spread_of(analysis, row_of(analysis, 0, residue) + effect);
}

Spread bond_field(const ResidueAnalysis *analysis, int bond, ReactionState state) {
    return spread_of(analysis,
                     row_of(analysis, 0, analysis->n_residues) + (size_t)bond * N_STATES + state);
}

static int by_falling_size(const void *a, const void *b, void *context) {
    const double *sizes = context;
    double difference = sizes[*(const int *)b] - sizes[*(const int *)a];
    return (difference > 0) - (difference < 0);
}

int *residues_ranked(const ResidueAnalysis *analysis) {
    GArray *order = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree double *sizes = vector_new((size_t)analysis->n_residues);
    for (int r = 0; r < analysis->n_residues; r++) {
        double mean = residue_effect(analysis, r, EFFECT_BARRIER).mean;
        sizes[r] = isnan(mean) ? -1 : fabs(mean);
        g_array_append_val(order, r);
    }
    g_array_sort_with_data(order, by_falling_size, sizes);
    return (int *)(void *)g_array_free(order, FALSE);
}

/* Water is counted apart, so that it cannot crowd the protein out. */
void residues_choose_leading(ResidueAnalysis *analysis, int count) {
    g_autofree int *order = residues_ranked(analysis);
    int taken[2] = {0, 0};
    for (int i = 0; i < analysis->n_residues; i++) {
        ResidueInfo *residue = &analysis->residues[order[i]];
        residue->recomputed = taken[0] < count && taken[residue->is_water] < count &&
                              fabs(residue_effect(analysis, order[i], EFFECT_BARRIER).mean) > 0;
        taken[residue->is_water]++;
    }
}
