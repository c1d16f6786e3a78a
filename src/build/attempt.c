#include "build/attempt.h"

#include "base/words.h"
#include "build/place.h"
#include "compile/backend.h"
#include "store/store.h"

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
    g_autofree char *tree = site_path(&attempt->site, "source");

    attempt->has_source =
        attempt->has_source || source_prepare(attempt->run->source, attempt->run->recipe,
                                              attempt->work->cell, tree, attempt->job, error);
    return attempt->has_source;
}

/* One at a time, since installers take their memory without a lease. */
static bool provide_environment(Attempt *attempt, char *const *extra, GError **error)
{
    Run *run = attempt->run;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->providing);

    g_clear_pointer(&attempt->environment, environment_free);
    attempt->environment = environment_provide(&run->options->toolchain, run->recipe,
                                               attempt->work->cell, extra, attempt->job, error);
    attempt->site.environment = attempt->environment;
    return attempt->environment != NULL;
}

static bool discover_needs(Attempt *attempt, GPtrArray *needs, GError **error)
{
    for (int round = 0; round < ROUNDS_OF_NEEDS; round++) {
        g_auto(GStrv) more = backend_needs(&attempt->site, attempt->job, error);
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

/* Remembers what a source's build asks for, so that an unchanged cell starts no Python. */
static bool provide_needs(Attempt *attempt, GError **error)
{
    g_autofree char *patches = json_dumps(attempt->patches, JSON_COMPACT);
    g_autofree char *project = g_strjoin(
        "\n", "needs " STORE_FORMAT, attempt->run->source->digest.hex, patches,
        attempt->environment->digest.hex, attempt->run->recipe->source.subdirectory, NULL);
    Digest key = digest_of_text(project);
    g_autofree char *text = store_get(attempt->run->store, &key, NULL);
    g_autoptr(json_t) known = text ? json_loads(text, 0, NULL) : NULL;

    if (known) {
        g_auto(GStrv) needs = json_to_strv(known);
        return !*needs || provide_environment(attempt, needs, error);
    }
    g_autoptr(GPtrArray) needs = words_new();
    if (!attempt_lay_out(attempt, error) || !discover_needs(attempt, needs, error)) {
        return false;
    }
    known = json_from_strv(words_vector(needs));
    g_autofree char *found = json_dumps(known, JSON_COMPACT);
    store_put(attempt->run->store, &key, found, NULL, NULL);
    return true;
}

static bool provide_compilers(Attempt *attempt, GError **error)
{
    Run *run = attempt->run;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->providing);
    Compilers *compilers = compilers_provide(&run->options->toolchain, run->recipe,
                                             attempt->work->cell, attempt->job, error);

    attempt->site.compilers = attempt->compilers = compilers;
    if (!compilers) {
        return false;
    }
    g_autofree char *name = g_strjoin("\n", compilers->nvcc, compilers->cc, compilers->cxx, NULL);
    const Identity *known = g_hash_table_lookup(run->identities, name);
    if (known) {
        attempt->site.identity = *known;
        return true;
    }
    if (!identity_of(compilers, run->prints, attempt->folder, &attempt->site.identity, error)) {
        return false;
    }
    g_hash_table_insert(run->identities, g_steal_pointer(&name),
                        g_memdup2(&attempt->site.identity, sizeof(Identity)));
    return true;
}

bool attempt_provide(Attempt *attempt, GError **error)
{
    const Run *run = attempt->run;
    const Cell *cell = attempt->work->cell;

    attempt_enter(attempt, "toolchain");
    attempt->folder = place_for_attempt(attempt->run, error);
    attempt->site = (Site){.recipe = run->recipe,
                           .cell = cell,
                           .commit = run->source->commit,
                           .cache = run->options->toolchain.cache,
                           .store = run->store,
                           .folder = attempt->folder,
                           .shard = run->options->shard,
                           .shards = run->options->shards};
    attempt->patches =
        attempt->folder ? source_patch_digests(run->source, run->recipe, cell, error) : NULL;
    scheduler_count_guest(run->services.scheduler, 1);
    bool ok = attempt->patches && provide_compilers(attempt, error) &&
              provide_environment(attempt, NULL, error) && provide_needs(attempt, error);
    scheduler_count_guest(run->services.scheduler, -1);
    return ok;
}

/* Whether a cell that is still to come has the same environment. */
static bool environment_is_awaited(const Work *work)
{
    const GPtrArray *works = work->run->works;

    for (guint i = 0; i < works->len; i++) {
        const Work *other = works->pdata[i];
        if (work_state(other) == STATE_WAITING &&
            g_str_equal(other->cell->python, work->cell->python) &&
            g_str_equal(other->cell->cuda, work->cell->cuda) &&
            g_strcmp0(other->cell->torch, work->cell->torch) == 0) {
            return true;
        }
    }
    return false;
}

void attempt_clear(Attempt *attempt)
{
    if (attempt->environment && attempt->run->options->drop_environments &&
        !environment_is_awaited(attempt->work)) {
        environment_drop(g_steal_pointer(&attempt->environment), attempt->job);
    }
    g_clear_pointer(&attempt->environment, environment_free);
    g_clear_pointer(&attempt->compilers, compilers_free);
    g_clear_pointer(&attempt->folder, scratch_free);
    json_decref(attempt->patches);
    g_free(attempt->wheel);
    g_free(attempt->inputs);
}
