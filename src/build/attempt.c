#include "build/attempt.h"

#include "base/version.h"
#include "base/words.h"
#include "build/build.h"
#include "build/work_folder.h"
#include "compile/backend.h"
#include "compile/variables.h"
#include "plan/cell_settings.h"
#include "store/store.h"
#include "verify/install.h"
#include "wheel/build_record.h"

/* The second round asks a backend that the first one installed. */
enum {
    ROUNDS_OF_NEEDS = 2
};

void attempt_enter(const Attempt *attempt, const char *stage)
{
    g_atomic_pointer_set(&attempt->work->stage, stage);
}

bool attempt_lay_out(Attempt *attempt, GError **error)
{
    g_autofree char *tree = cell_build_path(&attempt->build, "source");

    if (!attempt->has_source) {
        /* A patch may have been edited since its digest was taken. */
        json_t *applied =
            source_lay_out(attempt->run->source, attempt->run->recipe,
                           cell_builder(attempt->work->cell), tree, attempt->job, error);
        if (!applied) {
            return false;
        }
        json_decref(attempt->patches);
        attempt->patches = applied;
        attempt->has_source = true;
        return git_view_lay_out(attempt->run->source->git, tree, error) &&
               install_wheels(attempt->sibling_wheels, attempt->sibling_site, attempt->job, error);
    }
    return true;
}

static bool provide_environment(Attempt *attempt, char *const *extra, GError **error)
{
    Machine *machine = attempt->machine;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&machine->providing);

    g_clear_pointer(&attempt->environment, environment_free);
    attempt->environment = environment_provide(&machine->options->toolchain, attempt->run->recipe,
                                               attempt->work->cell, extra, attempt->job, error);
    attempt->build.environment = attempt->environment;
    return attempt->environment != NULL;
}

static bool discover_needs(Attempt *attempt, GPtrArray *needs, GError **error)
{
    for (int round = 0; round < ROUNDS_OF_NEEDS; round++) {
        g_auto(GStrv) more = backend_needs(&attempt->build, attempt->job, error);
        if (!more || !*more) {
            return more != NULL;
        }
        words_add_all(needs, more);
        if (!provide_environment(attempt, words_vector(needs), error)) {
            return false;
        }
    }
    return true;
}

static Digest needs_key(const Attempt *attempt, const Digest *environment)
{
    g_autofree char *patches = json_dumps(attempt->patches, JSON_COMPACT);
    const CellBuild *build = &attempt->build;
    g_autofree char *settings = cell_settings_key(build->cell, build->recipe, build->commit);
    g_autoptr(GHashTable) env = cell_env(build->cell, build->recipe, build->commit);
    g_auto(GStrv) all = variables_of_recipe(build->recipe, build->cell, build->commit);
    g_autoptr(GPtrArray) own = words_new();

    for (char **entry = all; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (g_hash_table_contains(env, name)) {
            words_add(own, *entry);
        }
    }
    g_autofree char *variables = words_join(own, "\n");
    g_autofree char *project =
        g_strjoin("\n", "needs " STORE_KEYS, attempt->run->source->digest.hex, patches, settings,
                  variables, environment->hex, attempt->run->recipe->source.subdirectory, NULL);
    g_autofree char *whole = g_strconcat(project, attempt->siblings.hex, NULL);

    return digest_of_text(whole);
}

/* Remembers what a source's build asks for, so that an unchanged cell starts no Python. */
static bool provide_needs(Attempt *attempt, GError **error)
{
    Digest environment = attempt->environment->digest;
    Digest key = needs_key(attempt, &environment);
    g_autofree char *text = store_get(attempt->machine->store, &key, NULL);
    g_autoptr(json_t) known = text ? json_loads(text, 0, NULL) : NULL;

    if (known) {
        g_auto(GStrv) needs = json_to_strv(known);
        return !*needs || provide_environment(attempt, needs, error);
    }
    g_autoptr(GPtrArray) needs = words_new();
    if (!attempt_lay_out(attempt, error) || !discover_needs(attempt, needs, error)) {
        return false;
    }
    key = needs_key(attempt, &environment);
    known = json_from_strv(words_vector(needs));
    g_autofree char *found = json_dumps(known, JSON_COMPACT);
    store_put(attempt->machine->store, &key, found, NULL, NULL);
    return true;
}

static bool provide_compilers(Attempt *attempt, GError **error)
{
    Machine *machine = attempt->machine;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&machine->providing);
    Compilers *compilers = compilers_provide(&machine->options->toolchain, attempt->run->recipe,
                                             attempt->work->cell, attempt->job, error);

    attempt->build.compilers = attempt->compilers = compilers;
    if (!compilers) {
        return false;
    }
    g_autofree char *name = g_strjoin("\n", compilers->nvcc, compilers->cc, compilers->cxx, NULL);
    const Identity *known = g_hash_table_lookup(machine->identities, name);
    if (known && identity_holds(known)) {
        attempt->build.identity = *known;
        return true;
    }
    if (!identity_of(compilers, machine->digests, attempt->folder, &attempt->build.identity,
                     error)) {
        return false;
    }
    g_hash_table_insert(machine->identities, g_steal_pointer(&name),
                        g_memdup2(&attempt->build.identity, sizeof(Identity)));
    return true;
}

bool attempt_provide(Attempt *attempt, GError **error)
{
    const Run *run = attempt->run;
    const Cell *cell = attempt->work->cell;

    attempt_enter(attempt, "toolchain");
    attempt->folder = work_folder_for_attempt(attempt->machine, error);
    /* Compilers know that folder by a stable name, and what is in it counts as the build's own. */
    if (attempt->folder && attempt->sibling_wheels) {
        attempt->sibling_site = g_build_filename(attempt->folder, "tmp", "needs", NULL);
    }
    attempt->build =
        (CellBuild){.recipe = run->recipe,
                    .cell = cell,
                    .commit = run->source->commit,
                    .snapshot = run->source->snapshot,
                    .cache = run->machine->options->toolchain.cache,
                    .store = run->machine->store,
                    .folder = attempt->folder,
                    .sibling_site = attempt->sibling_site,
                    .shard = cell_run_shards(attempt->work) ? run->machine->options->shard : 0,
                    .shards = cell_run_shards(attempt->work)};
    attempt->patches = attempt->folder
                           ? source_patch_digests(run->recipe, cell, run->source->commit, error)
                           : NULL;
    scheduler_count_guest(run->machine->services.scheduler, 1);
    bool builds = cell_builder(cell) == cell;
    bool ok = attempt->patches && (!builds || provide_compilers(attempt, error)) &&
              provide_environment(attempt, NULL, error) &&
              (!builds || provide_needs(attempt, error));
    scheduler_count_guest(run->machine->services.scheduler, -1);
    return ok;
}

/* Whether a cell that is still to come has the same Python, torch and CUDA. That of another
 * recipe may have other packages, but would have to download the same torch again. */
static bool environment_is_awaited(const Cell *cell, const Build *build)
{
    for (guint i = 0; i < build->cells->len; i++) {
        const CellRun *other = build->cells->pdata[i];
        if (cell_run_state(other) == CELL_WAITING &&
            g_str_equal(other->cell->python.name, cell->python.name) &&
            g_str_equal(other->cell->cuda, cell->cuda) &&
            g_strcmp0(other->cell->torch, cell->torch) == 0) {
            return true;
        }
    }
    return false;
}

/* With --drop-environments one cell runs at a time, so the list needs no lock. */
static void drop_environments(Attempt *attempt)
{
    GArray *all = attempt->machine->spent;
    SpentEnvironment own = {g_steal_pointer(&attempt->environment), attempt->work->cell};

    g_array_append_vals(all, &own, own.environment != NULL);
    for (guint i = all->len; i-- > 0;) {
        SpentEnvironment spent = g_array_index(all, SpentEnvironment, i);
        if (!environment_is_awaited(spent.cell, attempt->run->build)) {
            environment_drop(spent.environment, attempt->job);
            g_array_remove_index(all, i);
        }
    }
}

void attempt_clear(Attempt *attempt)
{
    if (attempt->machine->options->drop_environments) {
        drop_environments(attempt);
    }
    g_clear_pointer(&attempt->environment, environment_free);
    g_clear_pointer(&attempt->compilers, compilers_free);
    g_clear_pointer(&attempt->folder, scratch_free);
    json_decref(attempt->patches);
    g_strfreev(attempt->sibling_wheels);
    g_free(attempt->sibling_site);
    g_free(attempt->wheel);
    g_free(attempt->inputs);
}

static void record_reuse(json_t *record, const BuildSpec *spec, const Tally *tally)
{
    g_autofree char *ptx_from = arch_format((Arch){spec->ptx_from, 0, false});
    g_auto(GStrv) python_free = tally ? tally_python_free(tally) : NULL;

    if (spec->ptx_from) {
        json_object_set_new(record, "ptx_from", json_string(ptx_from));
    }
    if (!spec->python_free) {
        json_object_set_new(record, "python_free", json_false());
    }
    if (python_free && *python_free) {
        json_object_set_new(json_object_get(record, "compiled"), "python_free",
                            json_from_strv(python_free));
    }
}

json_t *attempt_record(const Attempt *attempt, const Tally *tally)
{
    const CellBuild *build = &attempt->build;
    const Environment *environment = attempt->environment;
    g_autoptr(GArray) only_for = cell_build_only_for(build);
    json_t *record = json_pack(
        "{si ss so sb sO sO s{ss ss ss* ss ss} ss* so s{si}}", "format",
        build->cell->builder ? BUILD_RECORD_FORMAT : 1, "name", build->recipe->name, "cell",
        cell_to_json(build->cell), "arch_in_label", build->cell->arch_in_label, "source",
        attempt->run->source->description, "patches", attempt->patches, "tools", "wheelmatrix",
        WHEELMATRIX_VERSION, "python", environment->version, "torch", environment->torch_version,
        "nvcc", build->compilers->version, "host_compiler", build->compilers->host_version, "glibc",
        build->recipe->build.glibc, "only_for", target_rules_to_json(only_for), "compiled",
        "cuda_files", tally ? tally->cuda_files : 0);

    record_reuse(record, &build->recipe->build, tally);
    json_object_update_new(record, json_pack("{so* ss*}", "wheel",
                                             cell_wheel_settings(build->cell, build->recipe),
                                             "rebuild", build->recipe->rebuild));
    if (build->cell->builder) {
        json_object_set_new(record, "torch_abi", json_string("stable"));
    }
    if (environment->torch_version) {
        json_object_set_new(record, "cxx11_abi", json_boolean(environment->torch_cxx11_abi));
    }
    return record;
}
