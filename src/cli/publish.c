#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "os/process.h"
#include "publish/delivery.h"
#include "publish/manifest.h"
#include "publish/pending.h"

#define DEFAULT_API_URL "https://api.github.com"
/* The hourly quota comes back within this. */
#define DEFAULT_MAX_WAIT "1h5m"

typedef struct {
    char *out, *repo, *tag, *target, *source, *previous, *api_url, *max_wait, *cache;
    GStrv only;
    gboolean allow_unverified, require_all, draft, prerelease, dry_run, list_missing;
} Flags;

static void flags_clear(Flags *flags)
{
    char *texts[] = {flags->out,      flags->repo,    flags->tag,      flags->target, flags->source,
                     flags->previous, flags->api_url, flags->max_wait, flags->cache};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(texts[i]);
    }
    g_strfreev(flags->only);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static GStrv parse(char **argv, Flags *flags, GError **error)
{
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &flags->out, "The wheels' folder (wheelhouse)", "DIR"},
        {"repo", 0, 0, G_OPTION_ARG_STRING, &flags->repo, "The repository ($GITHUB_REPOSITORY)",
         "OWNER/NAME"},
        {"tag", 0, 0, G_OPTION_ARG_STRING, &flags->tag, "The release's tag", "TAG"},
        {"target", 0, 0, G_OPTION_ARG_STRING, &flags->target,
         "Where to create the tag if it does not exist", "COMMIT"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags->only, "Only the cells with such an id",
         "GLOB"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &flags->source, "As it was given to build",
         "PATH_OR_URL[@COMMIT]"},
        {"previous", 0, 0, G_OPTION_ARG_FILENAME, &flags->previous,
         "Cells that this site lists for the same commit are not missing", "INDEX"},
        {"list-missing", 0, 0, G_OPTION_ARG_NONE, &flags->list_missing,
         "Only print the cells that --previous lacks", NULL},
        {"allow-unverified", 0, 0, G_OPTION_ARG_NONE, &flags->allow_unverified,
         "Also publish wheels that no GPU ran", NULL},
        {"require-all", 0, 0, G_OPTION_ARG_NONE, &flags->require_all,
         "Leave the release a draft while a cell is missing", NULL},
        {"draft", 0, 0, G_OPTION_ARG_NONE, &flags->draft, "Leave the release a draft", NULL},
        {"prerelease", 0, 0, G_OPTION_ARG_NONE, &flags->prerelease,
         "Mark a new release as a pre-release", NULL},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &flags->dry_run, "Make every check and change nothing",
         NULL},
        {"api-url", 0, 0, G_OPTION_ARG_STRING, &flags->api_url,
         "The API's address ($GITHUB_API_URL, else GitHub's)", "URL"},
        {"max-wait", 0, 0, G_OPTION_ARG_STRING, &flags->max_wait,
         "The longest pause for a rate limit (" DEFAULT_MAX_WAIT ")", "DURATION"},
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags->cache,
         "Where --list-missing reads a `path` source", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {"MATRIX",
                         "Uploads a matrix's wheels to a GitHub release, with the token in "
                         "$GH_TOKEN or $GITHUB_TOKEN.",
                         options, 1, 1};

    return command_parse(argv, &usage, error);
}

/* A workflow passes an empty text for what was not set. */
static const char *either(const char *first, const char *second)
{
    if (first && *first) {
        return first;
    }
    return second && *second ? second : NULL;
}

static bool read_github_options(const Flags *flags, GitHubOptions *options, GError **error)
{
    options->api_url = either(either(flags->api_url, g_getenv("GITHUB_API_URL")), DEFAULT_API_URL);
    options->repo = either(flags->repo, g_getenv("GITHUB_REPOSITORY"));
    options->token = either(g_getenv("GH_TOKEN"), g_getenv("GITHUB_TOKEN"));
    if (!options->repo || !g_regex_match_simple("\\A[\\w-]+/(?!\\.\\.?\\z)[\\w.-]+\\z",
                                                options->repo, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "name the repository as --repo OWNER/NAME");
    }
    if (!either(flags->tag, NULL)) {
        return fail(error, STATUS_USAGE, "name the release with --tag");
    }
    if (g_regex_match_simple("[\\0- ~^:?*[\\\\\\x7f]|\\.\\.|@\\{|//|(^|/)\\.|^/|[./]$|\\.lock(/|$)",
                             flags->tag, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "git does not accept '%s' as a tag", flags->tag);
    }
    if (!options->token && !flags->dry_run) {
        return fail(error, STATUS_USAGE,
                    "set GH_TOKEN or GITHUB_TOKEN to a token with `contents: write` for %s",
                    options->repo);
    }
    return duration_parse(either(flags->max_wait, DEFAULT_MAX_WAIT), &options->max_wait, error);
}

static Status list_missing(const Flags *flags, const Recipe *recipe, Plan *plan, const Job *job,
                           GError **error)
{
    g_autofree char *cache = command_cache_folder(flags->cache);

    if (!either(flags->previous, NULL)) {
        error_set(error, STATUS_USAGE, "--list-missing needs the site's address in --previous");
        return STATUS_USAGE;
    }
    if (!pending_keep(plan, recipe, flags->previous, cache, job, error)) {
        return STATUS_FAILED;
    }
    for (guint i = 0; i < plan->cells->len; i++) {
        puts(((const Cell *)plan->cells->pdata[i])->id);
    }
    return STATUS_OK;
}

static Roster *take_roster(const char *folder, const Flags *flags, const Recipe *recipe,
                           const Plan *plan, const Job *job, GError **error)
{
    g_autoptr(json_t) entries =
        delivery_check_sizes(folder, error) ? entries_from_folder(folder, job, error) : NULL;
    g_autoptr(Roster) roster = entries ? roster_make(recipe, plan, entries, error) : NULL;
    size_t i;
    json_t *entry;

    if (!roster) {
        return NULL;
    }
    json_array_foreach (roster->strangers, i, entry) {
        job_say(job, "left out %s, which belongs to none of these cells at %s",
                json_text(entry, "file"), roster->revision);
    }
    if (either(flags->previous, NULL)) {
        g_autoptr(json_t) listed = manifest_fetch_previous(flags->previous, job, error);
        if (!listed || !roster_hold_against(roster, listed, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&roster);
}

static guint count_in_state(const Roster *roster, const char *state)
{
    guint count = 0;

    for (size_t i = 0; i < json_array_size(roster->wheels); i++) {
        count += entry_has(json_array_get(roster->wheels, i), "state", state);
    }
    return count;
}

static void say_refused(const Roster *roster, const char *state, const Job *job)
{
    size_t i;
    json_t *entry;

    json_array_foreach (roster->wheels, i, entry) {
        g_autofree char *reason = entry_describe_state(entry);
        if (entry_has(entry, "state", state)) {
            job_say(job, "refused %s (%s)", json_text(entry, "file"), reason);
        }
    }
}

/* Nothing goes up then: a forgotten flag must not freeze half a release. */
static bool check_verified(const Flags *flags, const Roster *roster, const Job *job, GError **error)
{
    if (flags->allow_unverified || count_in_state(roster, "audited") == 0) {
        return true;
    }
    say_refused(roster, "audited", job);
    return fail(error, STATUS_REJECTED,
                "nothing was uploaded; run `wheelmatrix verify` where a GPU fits, or pass "
                "--allow-unverified");
}

static Status report_gaps(const Roster *roster, const GPtrArray *missing, const Job *job)
{
    say_refused(roster, "failed", job);
    for (guint i = 0; i < missing->len; i++) {
        job_say(job, "missing: %s has no sound wheel", ((const Cell *)missing->pdata[i])->id);
    }
    if (count_in_state(roster, "failed")) {
        return STATUS_REJECTED;
    }
    return missing->len ? STATUS_FAILED : STATUS_OK;
}

static void print_outcome(const Release *release)
{
    const char *url = json_text(release->json, "html_url");

    if (!release->json) {
        puts("No wheel is sound, so no release was made.");
    } else {
        printf("%s %s: %s\n", release->options->tag,
               release_is_public(release) ? "is published" : "is still a draft", url ? url : "");
    }
}

static Status publish(const Flags *flags, const GitHubOptions *options, const char *folder,
                      Roster *roster, const Job *job, GError **error)
{
    const ReleaseOptions wanted = {flags->tag, either(flags->target, NULL), flags->prerelease};
    g_autoptr(Delivery) delivery = check_verified(flags, roster, job, error)
                                       ? delivery_new(folder, roster->wheels, job, error)
                                       : NULL;
    g_autoptr(GitHub) github = delivery && options->token ? github_new(options, job, error) : NULL;
    g_autoptr(Release) release = github ? release_open(github, &wanted, error) : NULL;

    if (*error || (release && !delivery_check(delivery, release, roster, error))) {
        return STATUS_FAILED;
    }
    g_autoptr(GPtrArray) missing = roster_missing(roster);
    bool hold = flags->draft || (flags->require_all && missing->len);
    if (flags->dry_run) {
        delivery_rehearse(delivery);
        puts(release ? "Nothing was changed."
                     : "Nothing was changed. Without a token, the release was not looked at.");
    } else if (delivery_send(delivery, release, !hold, error)) {
        print_outcome(release);
    } else {
        return STATUS_FAILED;
    }
    return report_gaps(roster, missing, job);
}

Status command_publish(char **argv, GError **error)
{
    g_auto(Flags) flags = {0};
    g_auto(GStrv) operands = parse(argv, &flags, error);
    g_autoptr(Recipe) recipe = operands ? recipe_load(operands[0], error) : NULL;
    const char *folder = either(flags.out, "wheelhouse");
    g_autofree char *receipt = g_build_filename(folder, RECEIPT_FILE, NULL);
    GitHubOptions options;
    const Job job = {0};

    if (!recipe ||
        (either(flags.source, NULL) && !recipe_override_source(recipe, flags.source, error))) {
        return STATUS_USAGE;
    }
    g_autoptr(Plan) plan = plan_make(recipe, flags.only, NULL, error);
    if (plan && flags.list_missing) {
        return list_missing(&flags, recipe, plan, &job, error);
    }
    if (!plan || !read_github_options(&flags, &options, error)) {
        return STATUS_USAGE;
    }
    if (!flags.dry_run) {
        path_remove(receipt);
    }
    os_catch_interrupts();
    g_autoptr(Roster) roster = take_roster(folder, &flags, recipe, plan, &job, error);
    return roster ? publish(&flags, &options, folder, roster, &job, error) : STATUS_FAILED;
}
