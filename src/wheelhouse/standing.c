#include "wheelhouse/standing.h"

#include "base/text.h"
#include "base/words.h"

Verdicts *verdicts_new(void)
{
    Verdicts verdicts = {g_ptr_array_new_with_free_func((GDestroyNotify)verdict_unref),
                         checks_new(), runtimes_new()};

    return g_memdup2(&verdicts, sizeof verdicts);
}

void verdicts_free(Verdicts *verdicts)
{
    g_ptr_array_unref(verdicts->runs);
    checks_free(verdicts->checks);
    g_array_unref(verdicts->runtimes);
    g_free(verdicts);
}

void verdicts_add(Verdicts *verdicts, Verdict *run)
{
    g_ptr_array_add(verdicts->runs, verdict_ref(run));
    checks_update(verdicts->checks, run->checks);
    runtimes_add(verdicts->runtimes, verdict_runtime(run));
}

void verdicts_use_checks(Verdicts *verdicts, const VerifySpec *spec)
{
    checks_free(verdicts->checks);
    verdicts->checks = checks_read(spec);
    for (guint i = 0; i < verdicts->runs->len; i++) {
        checks_read_files(verdicts->checks, spec, ((Verdict *)verdicts->runs->pdata[i])->checks);
    }
}

void verdicts_inherit(Verdicts *verdicts, const Verdicts *earlier)
{
    if (!verdicts->checks->folder) {
        checks_update(verdicts->checks, earlier->checks);
    }
    for (guint i = 0; i < earlier->runtimes->len; i++) {
        runtimes_add(verdicts->runtimes, g_array_index(earlier->runtimes, Runtime, i));
    }
    for (guint i = earlier->runs->len; i-- > 0;) {
        g_ptr_array_insert(verdicts->runs, 0, verdict_ref(earlier->runs->pdata[i]));
    }
}

/* A run of no known Python is every Python's. */
static bool ran_under(const Verdict *run, const Runtime *under)
{
    return !under || runtimes_agree(verdict_runtime(run), *under);
}

static const char *gpu_name(const Verdict *run)
{
    return run->gpu ? run->gpu->name : NULL;
}

static bool counts(const Verdicts *verdicts, const Verdict *run)
{
    return run->state >= STATE_TESTED && checks_are_current(run->checks, verdicts->checks);
}

/* Without that, a wheel that fails now and then would pass at last. An inherited failure has no
 * record that its owner could delete, so a newer pass is enough. */
static bool was_mended(const Verdict *failure, const Verdict *later)
{
    if (failure->inherited) {
        return g_strcmp0(later->time, failure->time) >= 0;
    }
    if (failure->environment && later->environment) {
        return !g_str_equal(failure->environment, later->environment) ||
               checks_differ(failure->checks, later->checks);
    }
    return failure->setup && later->setup && !g_str_equal(failure->setup, later->setup);
}

static bool lifts(const Verdicts *verdicts, const Verdict *later, const Verdict *failure)
{
    bool only_loading = (!failure->gpu && !failure->inherited) ||
                        (failure->images.faults->len > 0 && later->images.tried);
    bool passed = later->state >= (only_loading ? STATE_AUDITED : STATE_TESTED);
    bool same_case = runtimes_agree(verdict_runtime(failure), verdict_runtime(later)) &&
                     (!failure->gpu || g_strcmp0(gpu_name(later), gpu_name(failure)) == 0);
    /* Where neither ran the current checks, the later one has the last word. */
    bool outweighed = !checks_differ(failure->checks, verdicts->checks) &&
                      checks_differ(later->checks, verdicts->checks);

    return passed && same_case && !outweighed && was_mended(failure, later);
}

static bool stands(const Verdicts *verdicts, guint index)
{
    const Verdict *run = verdicts->runs->pdata[index];
    bool standing = run->state == STATE_FAILED;

    for (guint later = index + 1; standing && later < verdicts->runs->len; later++) {
        standing = !lifts(verdicts, verdicts->runs->pdata[later], run);
    }
    return standing;
}

const Verdict *verdicts_failure(const Verdicts *verdicts, const Runtime *under)
{
    for (guint i = verdicts->runs->len; i-- > 0;) {
        if (ran_under(verdicts->runs->pdata[i], under) && stands(verdicts, i)) {
            return verdicts->runs->pdata[i];
        }
    }
    return NULL;
}

bool verdicts_have_run(const Verdicts *verdicts, const Runtime *under, const char *gpu)
{
    for (guint i = 0; i < verdicts->runs->len; i++) {
        const Verdict *run = verdicts->runs->pdata[i];
        if (ran_under(run, under) && (!gpu || g_strcmp0(gpu_name(run), gpu) == 0) &&
            checks_are_current(run->checks, verdicts->checks)) {
            return true;
        }
    }
    return false;
}

static bool is_worse(const Verdict *pass, const Verdict *other)
{
    return pass->state != other->state ? pass->state < other->state
                                       : pass->jit_only && !other->jit_only;
}

/* The newest of the best passes that count under that, on that GPU model or, for NULL, on
 * any. */
static const Verdict *find_pass(const Verdicts *verdicts, const Runtime *under, const char *gpu)
{
    const Verdict *best = NULL;

    for (guint i = 0; i < verdicts->runs->len; i++) {
        const Verdict *run = verdicts->runs->pdata[i];
        if (counts(verdicts, run) && ran_under(run, under) &&
            (!gpu || g_strcmp0(gpu_name(run), gpu) == 0) && (!best || !is_worse(run, best))) {
            best = run;
        }
    }
    return best;
}

static bool reaches(const Verdict *pass, State state)
{
    return pass && pass->state >= state;
}

static char *without_pass(const Verdicts *verdicts, const GArray *runtimes, const char *gpu,
                          State state)
{
    g_autoptr(GArray) chosen = runtimes_new();

    for (guint i = 0; i < runtimes->len; i++) {
        const Runtime *runtime = &g_array_index(runtimes, Runtime, i);
        if (!reaches(find_pass(verdicts, runtime, gpu), state)) {
            runtimes_add(chosen, *runtime);
        }
    }
    return runtimes_describe(chosen);
}

static char *why_unverified(const Verdicts *verdicts, const Runtime *under, const char *lacking)
{
    const char *why = "no GPU ran it";

    if (find_pass(verdicts, under, NULL)) {
        return g_strdup_printf("its checks have not passed under Python %s", lacking);
    }
    for (guint i = 0; i < verdicts->runs->len; i++) {
        const Verdict *run = verdicts->runs->pdata[i];
        if (ran_under(run, under) && run->state >= STATE_TESTED) {
            return g_strdup(checks_differ(run->checks, verdicts->checks)
                                ? "the checks have changed since a GPU ran them"
                                : "its last pass does not say which files its checks used");
        }
        if ((under || run->gpu) && ran_under(run, under) && run->state == STATE_AUDITED) {
            why = run->summary;
        }
    }
    return g_strdup(why);
}

static Standing standing_passed(const Verdicts *verdicts, const GArray *runtimes,
                                const Runtime *under, State state)
{
    Standing standing = {state, NULL, words_new(), true};
    GString *summary = g_string_new(NULL);

    for (guint i = 0; i < verdicts->runs->len; i++) {
        const char *gpu = gpu_name(verdicts->runs->pdata[i]);
        const Verdict *pass = gpu ? find_pass(verdicts, under, gpu) : NULL;
        if (!reaches(pass, state) || words_contain(standing.gpus, gpu)) {
            continue;
        }
        g_autofree char *lacking = without_pass(verdicts, runtimes, gpu, state);
        g_string_append_printf(summary, "%s%s%s%s", summary->len ? "" : state_name(state),
                               summary->len ? ", " : " on ", gpu,
                               pass->jit_only ? " (only through PTX JIT)" : "");
        if (lacking) {
            g_string_append_printf(summary, " (not under Python %s)", lacking);
        }
        words_add(standing.gpus, gpu);
        standing.jit_only &= pass->jit_only;
    }
    if (!summary->len) {
        g_string_assign(summary, find_pass(verdicts, under, NULL)->summary);
    }
    /* The wheel installs beside later ones too, under which nothing has run it. */
    g_autoptr(GPtrArray) torches = runtimes_torches(runtimes);
    for (guint i = 0; i < torches->len; i++) {
        g_string_append_printf(summary, "%s%s", i ? ", " : "; under torch ",
                               (char *)torches->pdata[i]);
    }
    standing.summary = g_string_free(summary, false);
    return standing;
}

Standing verdicts_add_up(const Verdicts *verdicts, const Runtime *under)
{
    const Verdict *failure = verdicts_failure(verdicts, under);
    g_autoptr(GArray) one = runtimes_new();
    const GArray *runtimes = under ? one : verdicts->runtimes;

    if (failure) {
        return (Standing){STATE_FAILED, g_strdup(failure->summary), words_new(), false};
    }
    g_array_append_vals(one, under, under != NULL);
    g_autofree char *lacking = without_pass(verdicts, runtimes, NULL, STATE_TESTED);
    if (lacking || !find_pass(verdicts, under, NULL)) {
        return (Standing){STATE_AUDITED, why_unverified(verdicts, under, lacking), words_new(),
                          false};
    }
    g_autofree char *unverified = without_pass(verdicts, runtimes, NULL, STATE_VERIFIED);
    return standing_passed(verdicts, runtimes, under,
                           unverified ? STATE_TESTED : find_pass(verdicts, under, NULL)->state);
}

Targets *verdicts_untried(const Verdicts *verdicts, const Targets *targets)
{
    g_autoptr(Targets) tried = targets_new();

    for (guint i = 0; i < verdicts->runs->len; i++) {
        const Verdict *run = verdicts->runs->pdata[i];
        if (run->gpu && counts(verdicts, run)) {
            g_autoptr(Targets) chosen = targets_chosen(targets, run->gpu->sm);
            targets_add_all(tried, chosen);
        }
    }
    return targets_minus(targets, tried);
}

void standing_clear(Standing *standing)
{
    g_free(standing->summary);
    g_clear_pointer(&standing->gpus, g_ptr_array_unref);
}

char *failure_describe_cure(const Verdict *failure)
{
    GString *text = g_string_new("This is the verdict of an earlier run");

    if (failure->time) {
        g_string_append_printf(text, ", at %s", failure->time);
    }
    g_string_append(text,
                    failure->inherited
                        ? ", which the release or the index keeps. To clear it, pass the checks"
                        : ". To clear it, fix the recipe's checks, the environment or the "
                          "driver, and run it again");
    if (failure->python_series) {
        g_string_append_printf(text, " under Python %s", failure->python_series);
    }
    if (failure->cell_torch) {
        g_string_append_printf(text, " with torch %s", failure->cell_torch);
    }
    if (failure->gpu) {
        g_string_append_printf(text, " on %s", failure->gpu->name);
    }
    if (failure->record) {
        g_string_append_printf(text, ". If the machine was at fault, delete its record, %s",
                               failure->record);
    }
    g_autofree char *whole = g_string_free(text, false);
    return text_printable(g_strdelimit(whole, "\n", ' '));
}

static bool is_best_pass(const Verdicts *verdicts, const Verdict *run)
{
    Runtime runtime = verdict_runtime(run);

    return run == find_pass(verdicts, &runtime, gpu_name(run));
}

static void append_once(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_equal(json_array_get(array, i), value)) {
            json_array_remove(array, i);
        }
    }
    json_array_append_new(array, value);
}

json_t *verdicts_to_json(const Verdicts *verdicts, bool date_passes)
{
    json_t *object = json_object();

    runtimes_to_json(verdicts->runtimes, object);
    json_object_set_new(object, "runs", json_array());
    checks_to_json(verdicts->checks, object);
    /* The failures come last, where none of the passes seems to lift them. */
    for (int failures = 0; failures <= 1; failures++) {
        for (guint i = 0; i < verdicts->runs->len; i++) {
            const Verdict *run = verdicts->runs->pdata[i];
            if (failures ? stands(verdicts, i) : is_best_pass(verdicts, run)) {
                append_once(json_object_get(object, "runs"),
                            verdict_to_brief_json(run, failures || date_passes));
            }
        }
    }
    return object;
}

Verdicts *verdicts_from_json(const json_t *object)
{
    Verdicts *verdicts = verdicts_new();
    size_t i;
    json_t *item;

    json_array_foreach (json_object_get(object, "runs"), i, item) {
        Verdict *run = verdict_from_json(item);
        if (run) {
            run->inherited = true;
            g_ptr_array_add(verdicts->runs, run);
        }
    }
    g_array_unref(verdicts->runtimes);
    verdicts->runtimes = runtimes_from_json(object);
    checks_free(verdicts->checks);
    verdicts->checks = checks_from_json(object);
    return verdicts;
}

Verdicts *verdicts_from_state(State state, const char *summary, const char *python)
{
    g_autoptr(Verdict) run = verdict_new();
    Verdicts *verdicts = verdicts_new();

    verdict_conclude(run, state, "%s", summary);
    run->python_series = state == STATE_FAILED ? NULL : g_strdup(python);
    run->inherited = true;
    verdicts_add(verdicts, run);
    return verdicts;
}
