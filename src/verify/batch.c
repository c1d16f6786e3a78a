#include "verify/batch.h"

#include "base/words.h"
#include "io/files.h"
#include "os/machine.h"
#include "source/source.h"
#include "verify/verify.h"
#include "wheelhouse/records.h"
#include "wheelhouse/wheelhouse.h"

/* NULL when it is what the wheel was built from. */
static char *name_other_source(const Source *source, char *const *patches, const BuiltWheel *wheel)
{
    g_autofree char *all = g_strjoinv(" ", (char **)patches);
    Digest digest = digest_of_text(all);

    if (built_wheel_is_from(wheel, source->revision, &source->digest) &&
        built_wheel_has_patches(wheel, patches)) {
        return NULL;
    }
    return g_strdup_printf("%s %.16s %.16s", source->revision, source->digest.hex, digest.hex);
}

typedef struct {
    char *folder;
    char *source; /* as Checks names it */
} UpstreamTests;

static void upstream_tests_clear(UpstreamTests *tests)
{
    g_free(tests->folder);
    g_free(tests->source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UpstreamTests, upstream_tests_clear)

/* Lays out the patched source in `scratch`. */
static bool prepare_tests(const Batch *batch, const VerifierRun *run, const char *scratch,
                          UpstreamTests *tests, const Job *job, GError **error)
{
    const SourceSpec *spec = &run->recipe->source;
    const Cell *cell = cell_builder(run->cell);
    g_autoptr(Source) source = source_fetch_for(spec, batch->toolchain.cache, batch->out,
                                                batch->toolchain.offline, job, error);
    g_autofree char *tree = g_build_filename(scratch, "source", NULL);
    g_autoptr(json_t) listed =
        source ? source_patch_digests(run->recipe, cell, source->commit, error) : NULL;

    if (!listed || !source_prepare(source, run->recipe, cell, tree, job, error)) {
        g_prefix_error(error, "upstream's tests need the source (see --source): ");
        return false;
    }
    g_auto(GStrv) patches = build_record_patch_digests(listed);
    tests->folder = g_build_filename(tree, spec->subdirectory, NULL);
    tests->source = name_other_source(source, patches, run->wheel);
    return true;
}

static Verdict *run_here(const Batch *batch, const VerifierRun *run, const char *scratch,
                         const Job *job, GError **error)
{
    g_autoptr(Environment) provided =
        batch->given
            ? NULL
            : environment_provide(&batch->toolchain, run->recipe, run->cell, NULL, job, error);
    VerifyInputs inputs = {
        run->recipe,       provided ?: batch->given, run->project, scratch, run->cell,
        &batch->toolchain, .siblings = run->siblings};

    return inputs.environment ? verify_wheel(run->wheel->path, &inputs, job, error) : NULL;
}

/* An output folder keeps the wheels of earlier sources too. */
static bool is_preferred(const BuiltWheel *wheel, const BuiltWheel *other, const Recipe *recipe)
{
    g_autofree char *pinned = source_pinned_revision(&recipe->source);
    int order =
        (g_strcmp0(wheel->revision, pinned) == 0) - (g_strcmp0(other->revision, pinned) == 0);
    GStatBuf ours = {0}, theirs = {0};

    order =
        order
            ?: built_wheel_is_of_rebuild(wheel, recipe) - built_wheel_is_of_rebuild(other, recipe);
    g_stat(wheel->path, &ours);
    g_stat(other->path, &theirs);
    return order ? order > 0 : ours.st_mtime >= theirs.st_mtime;
}

static GPtrArray *find_siblings(const Batch *batch, const Member *member, const Cell *cell,
                                GError **error)
{
    g_autoptr(GArray) siblings = member_siblings(member, cell);
    g_autoptr(GPtrArray) paths = words_new();

    for (guint i = 0; i < siblings->len; i++) {
        const Sibling *sibling = &g_array_index(siblings, Sibling, i);
        const Recipe *recipe = sibling->member->recipe;
        const BuiltWheel *best = NULL;
        for (guint j = 0; j < batch->wheels->len; j++) {
            const BuiltWheel *wheel = batch->wheels->pdata[j];
            if (built_wheel_serves(wheel, recipe, sibling->cell) &&
                (!best || is_preferred(wheel, best, recipe))) {
                best = wheel;
            }
        }
        if (!best) {
            error_set(error, STATUS_USAGE, "it needs the wheel of %s/%s, which %s lacks",
                      recipe->name, sibling->cell->id, batch->out);
            return NULL;
        }
        words_add(paths, best->path);
    }
    return g_steal_pointer(&paths);
}

static Verdict *run_wheel(const Batch *batch, const Member *member, const Cell *cell,
                          const BuiltWheel *wheel, const Job *job, GError **error)
{
    g_autofree char *work = g_build_filename(batch->toolchain.cache, "work", NULL);
    g_autoptr(GPtrArray) siblings = find_siblings(batch, member, cell, error);
    g_autoptr(Workspace) workspace = siblings ? workspace_new(work, error) : NULL;
    VerifierRun run = {member->recipe, cell, wheel, NULL, siblings ? words_vector(siblings) : NULL};
    g_auto(UpstreamTests) tests = {0};

    if (!workspace ||
        (*run.recipe->verify.pytest &&
         !prepare_tests(batch, &run, workspace_path(workspace), &tests, job, error))) {
        return NULL;
    }
    run.project = tests.folder;
    Verdict *verdict = batch->host ? batch->host->verify(batch->host->data, &run, job, error)
                                   : run_here(batch, &run, workspace_path(workspace), job, error);
    if (verdict) {
        verdict_bind(verdict, cell);
        verdict->checks->tests = g_steal_pointer(&tests.source);
    }
    return verdict;
}

static void result_free(BatchResult *result)
{
    g_free(result->cell);
    g_free(result->recipe);
    g_free(result->host);
    built_wheel_unref(result->wheel);
    g_clear_pointer(&result->run, verdict_unref);
    g_free(result->log);
    g_free(result);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BatchResult, result_free)

GPtrArray *batch_results_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
}

static BatchResult *result_new(const Batch *batch, const Member *member, const Cell *cell,
                               BuiltWheel *wheel)
{
    const char *host = batch->host ? batch->host->name : NULL;
    g_autofree char *name = member_cell_name(member, cell);
    g_autofree char *stem = g_strjoin(".", name, host, NULL);

    g_strdelimit(stem, ":[]", '_');
    BatchResult result = {g_strdup(cell->id),
                          g_strdup(member->among_many ? member->name : NULL),
                          g_strdup(host),
                          built_wheel_ref(wheel),
                          NULL,
                          wheelhouse_verify_log(batch->out, stem)};
    return g_memdup2(&result, sizeof result);
}

static bool verify_one(const Batch *batch, Member *member, const Cell *cell, BuiltWheel *wheel,
                       GPtrArray *results, const Job *job, GError **error)
{
    g_autoptr(BatchResult) result = result_new(batch, member, cell, wheel);
    const Job logged = {.log = result->log, .say = job->say, .data = job->data};

    if ((!wheel->verdicts && !built_wheel_load_verdicts(wheel, error)) ||
        !file_write(result->log, "", 0, error)) {
        return false;
    }
    result->run = run_wheel(batch, member, cell, wheel, &logged, error);
    wheelhouse_keep_log(batch->out, member->name, result->log);
    if (!result->run || !records_add(batch->out, wheel->file, &wheel->sha256, result->run, error) ||
        !built_wheel_load_verdicts(wheel, error)) {
        return false;
    }
    built_wheel_judge(wheel, member->recipe, member_matrix(member), result->run->checks->tests);
    if (batch->show) {
        batch->show(result);
    }
    g_ptr_array_add(results, g_steal_pointer(&result));
    return true;
}

/* It goes by the wheels' own build records, so the folder may hold other recipes' wheels and needs
 * no report. */
static bool verify_cell(const Batch *batch, Member *member, const Cell *cell, GPtrArray *results,
                        const Job *job, GError **error)
{
    bool runs = g_str_equal(cell->os.name, batch->host ? batch->host->os : os_platform());
    bool found = false;

    for (guint i = 0; i < batch->wheels->len; i++) {
        BuiltWheel *wheel = batch->wheels->pdata[i];
        bool serves = built_wheel_serves(wheel, member->recipe, cell) &&
                      built_wheel_is_of_rebuild(wheel, member->recipe);
        if (serves && runs && !verify_one(batch, member, cell, wheel, results, job, error)) {
            return false;
        }
        found |= serves;
    }
    if (!found || !runs) {
        g_autofree char *name = member_cell_name(member, cell);
        job_say(job, "skipped %s: %s", name,
                found ? "it is for another platform" : "it has no wheel");
    }
    return true;
}

static bool refuse_empty(const Batch *batch, GError **error)
{
    const Member *first = batch->set->chosen->pdata[0];
    g_autofree char *folder = wheelhouse_failed_folder(batch->out);
    g_auto(GStrv) failed = wheelhouse_list(folder);

    return fail(error, STATUS_USAGE,
                "%s holds no wheel of %s for %s; build first, or see --out%s%s", batch->out,
                batch->set->many ? "these recipes" : first->name,
                batch->host ? batch->host->name : "this machine",
                *failed ? ". Wheels that failed their build are in " : "", *failed ? folder : "");
}

static bool verify_member(const Batch *batch, Member *member, GPtrArray *results, const Job *job,
                          GError **error)
{
    for (guint i = 0; i < member->plan->cells->len; i++) {
        if (!verify_cell(batch, member, member->plan->cells->pdata[i], results, job, error)) {
            return false;
        }
    }
    return true;
}

bool batch_verify(const Batch *batch, GPtrArray *results, Status *trouble, const Job *job,
                  GError **error)
{
    guint earlier = results->len;
    bool troubled = false;

    for (guint i = 0; i < batch->set->chosen->len; i++) {
        Member *member = batch->set->chosen->pdata[i];
        g_autoptr(GError) problem = NULL;
        if (verify_member(batch, member, results, job, &problem)) {
            continue;
        }
        if (!batch->set->many || error_status(problem) == STATUS_INTERRUPTED) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        job_say(job, "cannot verify %s: %s", member->name, problem->message);
        *trouble = error_status(problem);
        troubled = true;
    }
    return results->len > earlier || troubled || refuse_empty(batch, error);
}

/* On any of the machines. */
static bool has_passed(const GPtrArray *results, const BatchResult *wanted)
{
    for (guint i = 0; i < results->len; i++) {
        const BatchResult *result = results->pdata[i];
        if (result->wheel == wanted->wheel && g_str_equal(result->cell, wanted->cell) &&
            result->run->state >= STATE_TESTED) {
            return true;
        }
    }
    return false;
}

Status batch_status(const GPtrArray *results, bool require_gpu)
{
    guint passed = 0;

    for (guint i = 0; i < results->len; i++) {
        const BatchResult *result = results->pdata[i];
        if (result->wheel->state == STATE_FAILED) {
            return STATUS_REJECTED;
        }
        passed += has_passed(results, result);
    }
    return passed >= (require_gpu ? results->len : 1) ? STATUS_OK : STATUS_NO_GPU;
}
