#include "publish/publish.h"

#include "base/words.h"
#include "index/manifest.h"
#include "publish/parts.h"
#include "wheelhouse/receipt.h"
#include "wheelhouse/wheelhouse.h"

bool publish_check(const PublishOptions *options, GError **error)
{
    const GitHubOptions *api = &options->github;
    const char *tag = options->release.tag;

    if (!github_is_repository(api->repo)) {
        return fail(error, STATUS_USAGE, "name the repository as --repo OWNER/NAME");
    }
    if (!tag) {
        return fail(error, STATUS_USAGE, "name the release with --tag");
    }
    if (g_regex_match_simple("[\\0- ~^:?*[\\\\\\x7f]|\\.\\.|@\\{|//|(^|/)\\.|^/|[./]$|\\.lock(/|$)",
                             tag, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "git does not accept '%s' as a tag", tag);
    }
    if (!api->token && !options->dry_run) {
        return fail(error, STATUS_USAGE,
                    "set GH_TOKEN or GITHUB_TOKEN to a token with `contents: write` for %s",
                    api->repo);
    }
    return true;
}

/* Returns how many wheels are in that state. */
static guint refuse(const Coverage *coverage, State state, const Job *job)
{
    guint count = 0;

    for (guint i = 0; i < coverage->wheels->len; i++) {
        const BuiltWheel *wheel = coverage->wheels->pdata[i];
        const Verdict *failure = wheel->fault ? NULL : verdicts_failure(wheel->verdicts, NULL);
        g_autofree char *reason = built_wheel_describe_state(wheel);
        g_autofree char *cure = failure ? failure_describe_cure(failure) : NULL;
        if (wheel->state == state) {
            job_say(job, "refused %s (%s)%s%s", wheel->file, reason, cure ? "\n  " : "",
                    cure ? cure : "");
            count++;
        }
    }
    return count;
}

static guint refuse_all(const GPtrArray *coverages, State state, const Job *job)
{
    guint count = 0;

    for (guint i = 0; i < coverages->len; i++) {
        count += refuse(coverages->pdata[i], state, job);
    }
    return count;
}

/* Nothing goes up then: a forgotten flag must not freeze half a release. */
static bool check_states(const PublishOptions *options, const GPtrArray *coverages, const Job *job,
                         GError **error)
{
    guint refused = 0;
    State lowest = options->required;

    for (State state = options->required - 1; state > STATE_FAILED; state--) {
        guint count = refuse_all(coverages, state, job);
        lowest = count ? state : lowest;
        refused += count;
    }
    return refused == 0 ||
           fail(error, STATUS_REJECTED, "nothing was uploaded; %s",
                lowest == STATE_TESTED
                    ? "write checks for these wheels, or pass --require tested"
                    : "run `wheelmatrix verify` where a GPU fits, or pass --allow-unverified");
}

/* One run's recipes. */
typedef struct {
    const PublishOptions *options;
    const Job *job;
    bool several;
    GPtrArray *coverages; /* of the sound recipes */
    guint faulty;
} Publication;

/* A name for each cell that has no sound wheel. */
static GPtrArray *find_missing(const Publication *run)
{
    GPtrArray *names = words_new();

    for (guint i = 0; i < run->coverages->len; i++) {
        const Coverage *coverage = run->coverages->pdata[i];
        g_autoptr(GPtrArray) cells = coverage_missing(coverage);
        for (guint j = 0; j < cells->len; j++) {
            const char *id = ((const Cell *)cells->pdata[j])->id;
            g_ptr_array_add(names, run->several
                                       ? g_strjoin("/", coverage->current->recipe->name, id, NULL)
                                       : g_strdup(id));
        }
    }
    return names;
}

static Status report_gaps(const Publication *run, const GPtrArray *missing)
{
    guint failed = refuse_all(run->coverages, STATE_FAILED, run->job);

    for (guint i = 0; i < missing->len; i++) {
        job_say(run->job, "missing: %s has no wheel that passed", (char *)missing->pdata[i]);
    }
    if (failed) {
        return STATUS_REJECTED;
    }
    return missing->len || run->faulty ? STATUS_FAILED : STATUS_OK;
}

static GPtrArray *wheels_of(const GPtrArray *wheels, const Recipe *recipe)
{
    GPtrArray *own = built_wheels_new();

    for (guint i = 0; i < wheels->len; i++) {
        if (g_strcmp0(((BuiltWheel *)wheels->pdata[i])->recipe, recipe->name) == 0) {
            g_ptr_array_add(own, built_wheel_ref(wheels->pdata[i]));
        }
    }
    return own;
}

static bool upload(const Publication *run, Parts *parts, bool publish, GError **error)
{
    g_autoptr(GPtrArray) public = parts_send(parts, publish, error);
    bool well = public != NULL;

    for (guint i = 0; well && release_is_public(parts_first(parts)) && i < run->coverages->len;
         i++) {
        const Coverage *coverage = run->coverages->pdata[i];
        const Recipe *recipe = coverage->current->recipe;
        g_autoptr(GPtrArray) own = wheels_of(public, recipe);
        well = receipt_update(run->options->folder, recipe, coverage->plan, own, error);
    }
    return well;
}

static Status deliver(const Publication *run, char **outcome, GError **error)
{
    const PublishOptions *options = run->options;
    const GitHubOptions *api = &options->github;
    bool fit = check_states(options, run->coverages, run->job, error);
    g_autoptr(GitHub) github = fit && api->token ? github_new(api, run->job, error) : NULL;
    g_autoptr(Workspace) scratch = github ? wheelhouse_workspace(options->folder, error) : NULL;
    g_autoptr(Parts) parts =
        *error ? NULL
               : parts_open(github, &options->release, scratch ? workspace_path(scratch) : NULL,
                            run->job, error);

    if (!parts || !parts_assign(parts, run->coverages, error)) {
        return STATUS_FAILED;
    }
    g_autoptr(GPtrArray) missing = find_missing(run);
    bool hold = options->draft || (options->require_all && (missing->len || run->faulty));
    if (options->dry_run) {
        parts_rehearse(parts);
        *outcome = g_strdup(
            github ? "Nothing was changed."
                   : "Nothing was changed. Without a token, the release was not looked at.");
    } else if (upload(run, parts, !hold, error)) {
        *outcome = parts_describe(parts);
    } else {
        return STATUS_FAILED;
    }
    return report_gaps(run, missing);
}

/* Without a wheel to name the source, it is fetched, to tell what the index has of it. */
static Coverage *cover(const Publication *run, const RecipeCells *cells, GPtrArray *found,
                       const GPtrArray *listed, GError **error)
{
    const PublishOptions *options = run->options;
    g_autoptr(GPtrArray) own =
        run->several ? wheels_of(found, cells->recipe) : g_ptr_array_ref(found);
    bool none = run->several && own->len == 0;
    Current *current =
        current_find(cells->recipe, options->cache, options->folder, none, run->job, error);
    g_autoptr(Coverage) coverage =
        current ? coverage_new(current, cells->plan, cells->matrix) : NULL;

    return coverage && (none || coverage_take(coverage, own, run->job, error)) &&
                   coverage_add_index(coverage, listed, error)
               ? g_steal_pointer(&coverage)
               : NULL;
}

static bool cover_all(Publication *run, const RecipeCells *recipes, guint count, GError **error)
{
    const PublishOptions *options = run->options;
    g_autoptr(GPtrArray) found = coverage_open_folder(options->folder, error);
    g_autoptr(GPtrArray) listed = !found ? NULL
                                  : options->previous
                                      ? manifest_fetch_previous(options->previous, run->job, error)
                                      : built_wheels_new();

    for (guint i = 0; listed && i < count; i++) {
        Coverage *coverage = cover(run, &recipes[i], found, listed, error);
        if (coverage) {
            g_ptr_array_add(run->coverages, coverage);
        } else if (run->several && job_continues(run->job, NULL)) {
            job_say(run->job, "left out %s: %s", recipes[i].recipe->name, (*error)->message);
            g_clear_error(error);
            run->faulty++;
        } else {
            return false;
        }
    }
    return listed != NULL;
}

Status publish_run(const PublishOptions *options, const RecipeCells *recipes, guint count,
                   const Job *job, char **outcome, GError **error)
{
    g_autoptr(GPtrArray) coverages = g_ptr_array_new_with_free_func((GDestroyNotify)coverage_free);
    Publication run = {options, job, count > 1, coverages, 0};

    for (guint i = 0; !options->dry_run && i < count; i++) {
        if (!receipt_update(options->folder, recipes[i].recipe, recipes[i].plan, NULL, error)) {
            return STATUS_FAILED;
        }
    }
    return cover_all(&run, recipes, count, error) ? deliver(&run, outcome, error) : STATUS_FAILED;
}
