#include "workflow/model/level.h"

#include "chem/element.h"
#include "math/threads.h"
#include "qm/embedding_correction.h"

#define METAL_FUNCTIONAL "b3lyp-d3bj"
#define METAL_BASIS "def2-svp"

static WorkerOptions worker_options(const Level *level, const Log *log) {
    bool dft = level->kind == LEVEL_DFT;
    int n_threads = threads_available() / (dft ? 1 : level->ml.n_workers);
    return (WorkerOptions){dft ? "dft" : level->backend, level->python,
                           level->one_thread ? 1 : MAX(n_threads, 1), *log};
}

static QmEngine *start_xtb(const Level *level, QmMolecule molecule, Error *error) {
    return xtb_engine_new(
        molecule, (XtbOptions){.gfn1 = level->gfn1, .unpolarised = level->unpolarised}, error);
}

void level_suit_elements(Level *level, QmMolecule molecule) {
    for (int i = 0; level->is_default_dft && i < molecule.n_atoms; i++)
        if (element_most_unpaired(molecule.numbers[i])) {
            level->method = METAL_FUNCTIONAL "/" METAL_BASIS;
            level->dft.functional = METAL_FUNCTIONAL;
            level->dft.basis = METAL_BASIS;
        }
}

bool level_check(const Level *level, QmMolecule molecule, bool among_charges, Error *error) {
    if (level->kind == LEVEL_XTB || (level->kind == LEVEL_ML && among_charges)) {
        g_autoptr(QmEngine) xtb = start_xtb(level, molecule, error);
        if (!xtb)
            return false;
    }
    if (level->kind == LEVEL_XTB)
        return true;
    WorkerOptions worker = worker_options(level, &(Log){0});
    return worker_check(&worker, error);
}

/* An ML potential takes no point charges, so xTB gives their effect. */
static QmEngine *start_ml(const Level *level, QmMolecule molecule, bool among_charges,
                          const Log *log, Error *error) {
    WorkerOptions worker = worker_options(level, log);
    g_autoptr(QmEngine) ml = ml_engine_new(molecule, &level->ml, &worker, error);
    if (!ml || !among_charges)
        return g_steal_pointer(&ml);
    QmEngine *xtb = start_xtb(level, molecule, error);
    return xtb ? embedding_correction_new(g_steal_pointer(&ml), xtb) : NULL;
}

QmEngine *level_start_engine(const Level *level, QmMolecule molecule, bool among_charges,
                             const Log *log, Error *error) {
    if (level->kind == LEVEL_XTB)
        return start_xtb(level, molecule, error);
    if (level->kind == LEVEL_ML)
        return start_ml(level, molecule, among_charges, log, error);
    WorkerOptions worker = worker_options(level, log);
    return pyscf_engine_new(molecule, &level->dft, &worker, error);
}
