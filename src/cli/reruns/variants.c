#include "cli/reruns/variants.h"

#include "chem/selection.h"
#include "cli/reruns/rerun.h"
#include "io/structure_file.h"
#include "math/threads.h"
#include "math/vector.h"
#include "workflow/pipeline/stage.h"

#define TOPOLOGY "system.parm7"

typedef struct {
    Job *job;
    const EarlierModel *earlier;
    const MutationLibrary *library;
    Screen *screen;
    Settings all; /* of the reruns */
} WorkList;

/* One item, and all that is kept of it. */
typedef struct {
    const WorkList *list;
    const Variant *variant;
    int conformer;
    Conformer outcome;
    MutantChanges changes;
    GString *topology, *built; /* the texts of those files; empty if it could not be built */
} Item;

static void item_clear(Item *item) {
    conformer_clear(&item->outcome);
    g_string_free(item->topology, TRUE);
    g_string_free(item->built, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Item, item_clear)

static void item_archive(Archive *archive, void *pointer) {
    Item *item = pointer;
    MutantChanges *changes = &item->changes;
    int *counts[] = {&changes->n_waters_removed, &changes->n_waters_added,
                     &changes->n_ions_added,     &changes->n_rotamers_changed,
                     &changes->charge_change,    &changes->qm_charge_change};
    conformer_archive(archive, &item->outcome);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] = archive_int(archive, *counts[i]);
    archive_text(archive, item->topology);
    archive_text(archive, item->built);
}

static char *built_path(const Item *item, const char *directory) {
    bool from_cif = task_system(item->list->screen->task)->structure->from_cif;
    return g_build_filename(directory, from_cif ? "built.cif" : "built.pdb", NULL);
}

/* The mutant's atoms where the wild type has them in each state. New ones stay where they are. */
static Frames *guess_states(const Task *task, const Protein *mutant, const Frames *wild) {
    Frames *guesses = frames_new(task_potential(task), mutant->structure->x);
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *own = frames_geometry(wild, state);
        g_autofree double *x = vector_copy(task_dimension(task), mutant->structure->x);
        for (int atom = 0; atom < mutant->structure->n_atoms; atom++)
            if (mutant->origin[atom] >= 0)
                vec_put(x, atom, vec_at(own, mutant->origin[atom]));
        frames_add(guesses, x, frames_energy(wild, state));
    }
    return guesses;
}

/* Those that the wild type holds still outside its frozen layer, as a list. */
static char *held_atoms(const System *wild, const Protein *mutant) {
    g_autofree bool *held = g_new(bool, mutant->structure->n_atoms);
    for (int atom = 0; atom < mutant->structure->n_atoms; atom++) {
        int origin = mutant->origin[atom];
        held[atom] = origin >= 0 && !wild->movable[origin] && wild->layers[origin] != LAYER_FROZEN;
    }
    return list_of_selected(held, mutant->structure->n_atoms);
}

static bool search(Item *item, const System *wild, const Frames *states, const Protein *mutant,
                   Rerun *rerun, Error *error) {
    g_autofree char *structure = built_path(item, rerun->job.out_dir);
    g_autofree char *topology = g_build_filename(rerun->job.out_dir, TOPOLOGY, NULL);
    g_autofree char *held = held_atoms(wild, mutant);
    if (!structure_write(structure, mutant->structure, error) ||
        !file_write_anywhere(topology, mutant->text, error))
        return false;
    g_autoptr(GString) built = file_read(structure, error);
    SystemOptions options = {structure,
                             .topology = topology,
                             .detect_layers = true,
                             .movable_cutoff = NAN,
                             .held_atoms = held,
                             .link_method = wild->options.link_method,
                             .has_charge = true,
                             .has_multiplicity = true,
                             wild->charge + item->changes.qm_charge_change,
                             wild->multiplicity};
    if (!built || !rerun_open(rerun, &options, mutant->structure->x, error))
        return false;
    g_string_assign(item->topology, mutant->text->str);
    g_string_assign(item->built, built->str);
    g_autoptr(Frames) guesses = guess_states(&rerun->calculation.task, mutant, states);
    return rerun_from_top(rerun, guesses, &item->outcome, error);
}

static bool build_and_search(Item *item, const Task *wild, const Frames *states, Rerun *rerun,
                             Error *error) {
    g_autofree double *costs = screen_ion_costs(wild, states, error);
    g_autofree double *ts = frames_geometry(states, STATE_TS);
    g_auto(Protein) mutant = {0};
    Structure structure = system_at(task_system(wild), ts);
    return costs &&
           mutant_build(item->list->library, &structure, item->variant, costs, &mutant,
                        &item->changes, error) &&
           search(item, task_system(wild), states, &mutant, rerun, error);
}

static void log_item(const Item *item, int index, const char *news) {
    const Screen *screen = item->list->screen;
    log_line(screen->task->log, LOG_PROGRESS, "Run %d/%d: %s in conformer %d %s", index + 1,
             (int)screen->variants->len * screen->n_conformers, item->variant->name,
             item->outcome.number, news);
}

static bool restore_or_calculate(Item *item, int index, Error *error) {
    const WorkList *list = item->list;
    const Task *first = list->screen->task;
    const GArray *mutations = item->variant->mutations;
    g_autofree char *folder = variant_folder(item->variant);
    g_autofree char *name = g_strdup_printf("variant_%s_%d", folder, item->outcome.number);
    g_auto(Rerun) wild = {0};
    g_auto(Rerun) rerun = {0};
    rerun_begin(&wild, list->job, &list->job->settings, name);
    g_clear_pointer(&wild.job.checkpoints, g_free);
    g_autoptr(Frames) states =
        earlier_model_open(list->earlier, item->conformer, &wild.job, &wild.calculation, error);
    if (!states)
        return false;
    g_autoptr(Checkpoint) checkpoint =
        checkpoint_new(first->checkpoints, "variant", item_archive, item);
    bool restored = false;
    checkpoint_depend(checkpoint, states->values->data, states->values->len * sizeof(double));
    for (guint i = 0; i < mutations->len; i++)
        checkpoint_depend(checkpoint, &g_array_index(mutations, Mutation, i), sizeof(Mutation));
    if (!checkpoint_load(checkpoint, &restored, error) || restored)
        return restored;
    log_item(item, index, "has started");
    rerun_begin(&rerun, list->job, &list->all, name);
    bool ok = build_and_search(item, &wild.calculation.task, states, &rerun, error);
    first->calculator->counts.n_gradients += item->outcome.n_gradients;
    return rerun_end(&rerun, ok, &item->outcome, error) && checkpoint_save(checkpoint, true, error);
}

static bool write_item(const Item *item, Error *error) {
    g_autofree char *folder = screen_folder(item->variant, item->outcome.number);
    g_autofree char *directory = task_path(item->list->screen->task, folder);
    g_autofree char *topology = g_build_filename(directory, TOPOLOGY, NULL);
    g_autofree char *built = built_path(item, directory);
    if (!item->built->len)
        return true;
    if (!file_write_anywhere(topology, item->topology, error) ||
        !file_write_anywhere(built, item->built, error))
        return false;
    if (!item->outcome.verified)
        return true;
    g_autoptr(Structure) structure = structure_read_pdb(built, error);
    return structure && conformer_write(&item->outcome, structure, directory, error);
}

/* A variant's conformers come together, so that a screen that is stopped has whole variants. */
static bool work_on(int index, int worker, void *context, Error *error) {
    (void)worker;
    const WorkList *list = context;
    const Screen *screen = list->screen;
    const ArrayTask *share = &list->job->share;
    int variant = index / screen->n_conformers;
    int conformer = index % screen->n_conformers;
    if (share->n_tasks && index % share->n_tasks != share->task - 1)
        return true;
    g_auto(Item) item = {list,
                         &g_array_index(screen->variants, Variant, variant),
                         conformer,
                         conformer_new(screen->numbers[conformer], 0),
                         {0},
                         g_string_new(""),
                         g_string_new("")};
    const Conformer *outcome = &item.outcome;
    if (!restore_or_calculate(&item, index, error))
        return false;
    g_autofree char *news =
        outcome->verified
            ? g_strdup_printf("has a barrier of %.2f kcal/mol", outcome->barrier * KCAL_PER_HARTREE)
            : g_strconcat("failed: ", outcome->problem->str, NULL);
    log_item(&item, index, news);
    rerun_pass_warnings(outcome, item.variant->name, screen->task->log);
    *screen_run(screen, variant, conformer) =
        (VariantRun){outcome->verified, outcome->verified ? NULL : g_strdup(outcome->problem->str),
                     outcome->barrier, outcome->reaction_energy, item.changes};
    return share->n_tasks || write_item(&item, error);
}

/* Those of `mlmm all --tsopt`, with whatever it has in common with the screen but its inputs. */
static bool read_settings_of_all(const Settings *own, Settings *all, Error *error) {
    settings_init(all, &command_all);
    for (OptionWalk walk = {.command = own->command}; option_next(&walk);) {
        const char *key = walk.row->key;
        const Option *row = option_by_key(&command_all, key);
        if (!row || row->type != walk.row->type || !json_object_get(own->values, key))
            continue;
        json_object_set(all->values, key, json_object_get(own->values, key));
        if (settings_given(own, key))
            json_object_set(all->given, key, json_object_get(own->given, key));
    }
    return settings_set(all, option_by_key(&command_all, "tsopt"), "true", error);
}

bool variants_run(Job *job, const EarlierModel *earlier, const MutationLibrary *library,
                  Screen *screen, Error *error) {
    WorkList list = {job, earlier, library, screen, {0}};
    for (int i = 0; i < screen->n_conformers; i++)
        screen->numbers[i] = earlier_model_conformer_number(earlier, i);
    bool ok = read_settings_of_all(&job->settings, &list.all, error) &&
              threads_work_list((int)screen->variants->len * screen->n_conformers,
                                stages_at_once(screen->task->calculator), work_on, &list, error);
    settings_clear(&list.all);
    return ok;
}
