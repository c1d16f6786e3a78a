#include "base/files.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "os/process.h"
#include "publish/delivery.h"
#include "publish/manifest.h"
#include "publish/pending.h"

#define DEFAULT_API_URL "https://api.github.com"

/* A workflow passes an empty text for what was not set. */
static const char *either(const char *first, const char *second)
{
    if (first && *first) {
        return first;
    }
    return second && *second ? second : NULL;
}

static bool read_github_options(const Arguments *arguments, GitHubOptions *options, GError **error)
{
    options->api_url = either(either(flag_text(arguments, "api-url"), g_getenv("GITHUB_API_URL")),
                              DEFAULT_API_URL);
    options->repo = either(flag_text(arguments, "repo"), g_getenv("GITHUB_REPOSITORY"));
    options->token = either(g_getenv("GH_TOKEN"), g_getenv("GITHUB_TOKEN"));
    if (!options->repo || !g_regex_match_simple("\\A[\\w-]+/(?!\\.\\.?\\z)[\\w.-]+\\z",
                                                options->repo, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "name the repository as --repo OWNER/NAME");
    }
    if (!flag_text(arguments, "tag")) {
        return fail(error, STATUS_USAGE, "name the release with --tag");
    }
    if (g_regex_match_simple("[\\0- ~^:?*[\\\\\\x7f]|\\.\\.|@\\{|//|(^|/)\\.|^/|[./]$|\\.lock(/|$)",
                             flag_text(arguments, "tag"), G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "git does not accept '%s' as a tag",
                    flag_text(arguments, "tag"));
    }
    if (!options->token && !flag_is_set(arguments, "dry-run")) {
        return fail(error, STATUS_USAGE,
                    "set GH_TOKEN or GITHUB_TOKEN to a token with `contents: write` for %s",
                    options->repo);
    }
    return flag_duration(arguments, "max-wait", &options->max_wait, error);
}

static Status list_missing(const char *previous, const Selection *selection, const Job *job,
                           GError **error)
{
    Plan *plan = selection->plan;

    if (!previous) {
        error_set(error, STATUS_USAGE, "--list-missing needs the site's address in --previous");
        return STATUS_USAGE;
    }
    if (!pending_keep(plan, selection->recipe, previous, selection->cache, job, error)) {
        return STATUS_FAILED;
    }
    for (guint i = 0; i < plan->cells->len; i++) {
        output_line(stdout, "%s", ((const Cell *)plan->cells->pdata[i])->id);
    }
    return STATUS_OK;
}

static Roster *take_roster(const char *folder, const Arguments *arguments, const Recipe *recipe,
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
    if (flag_text(arguments, "previous")) {
        g_autoptr(json_t) listed =
            manifest_fetch_previous(flag_text(arguments, "previous"), job, error);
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
static bool check_verified(const Arguments *arguments, const Roster *roster, const Job *job,
                           GError **error)
{
    if (flag_is_set(arguments, "allow-unverified") || count_in_state(roster, "audited") == 0) {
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
        output_line(stdout, "%s %s: %s", release->options->tag,
                    release_is_public(release) ? "is published" : "is still a draft",
                    url ? url : "");
    }
}

static Status publish(const Arguments *arguments, const GitHubOptions *options, const char *folder,
                      Roster *roster, const Job *job, GError **error)
{
    const ReleaseOptions wanted = {flag_text(arguments, "tag"), flag_text(arguments, "target"),
                                   flag_is_set(arguments, "prerelease")};
    g_autoptr(Delivery) delivery = check_verified(arguments, roster, job, error)
                                       ? delivery_new(folder, roster->wheels, job, error)
                                       : NULL;
    g_autoptr(GitHub) github = delivery && options->token ? github_new(options, job, error) : NULL;
    g_autoptr(Release) release = github ? release_open(github, &wanted, error) : NULL;

    if (*error || (release && !delivery_check(delivery, release, roster, error))) {
        return STATUS_FAILED;
    }
    g_autoptr(GPtrArray) missing = roster_missing(roster);
    bool hold =
        flag_is_set(arguments, "draft") || (flag_is_set(arguments, "require-all") && missing->len);
    if (flag_is_set(arguments, "dry-run")) {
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

static Status run(const Arguments *arguments, GError **error)
{
    g_autoptr(Selection) selection = selection_make(arguments, NULL, error);
    const char *folder = flag_text(arguments, "out");
    g_autofree char *receipt = g_build_filename(folder, RECEIPT_FILE, NULL);
    const Job job = output_job();
    GitHubOptions options = {0};

    if (selection && flag_is_set(arguments, "list-missing")) {
        return list_missing(flag_text(arguments, "previous"), selection, &job, error);
    }
    if (!selection || !read_github_options(arguments, &options, error)) {
        return STATUS_USAGE;
    }
    if (!flag_is_set(arguments, "dry-run")) {
        path_remove(receipt);
    }
    os_catch_interrupts();
    g_autoptr(Roster) roster =
        take_roster(folder, arguments, selection->recipe, selection->plan, &job, error);
    return roster ? publish(arguments, &options, folder, roster, &job, error) : STATUS_FAILED;
}

static const Flag flags[] = {
    {"out", "DIR", VALUE_FOLDER, "Where the wheels are.", "wheelhouse", .may_be_empty = true},
    {"repo", "OWNER/NAME", .help = "The repository. Default: `$GITHUB_REPOSITORY`.",
     .may_be_empty = true},
    {"tag", "TAG", .help = "The release's tag.", .may_be_empty = true},
    {"target", "COMMIT",
     .help = "Where to create the tag if it does not exist. Default: the default branch.",
     .may_be_empty = true},
    FLAG_ONLY,
    FLAG_SOURCE("The source, as it was given to `build`."),
    {"previous", "INDEX", VALUE_FOLDER,
     "Cells that this site lists for the same commit are not missing.", .may_be_empty = true},
    {"list-missing", .help = "Only print the cells that `--previous` lacks."},
    {"allow-unverified", .help = "Also publish wheels that no GPU ran."},
    {"require-all", .help = "Leave the release a draft while a cell is missing."},
    {"draft", .help = "Leave the release a draft."},
    {"prerelease", .help = "Mark a new release as a pre-release."},
    {"dry-run", .help = "Make every check, and change nothing."},
    {"api-url", "URL", .help = "The API's address. Default: `$GITHUB_API_URL`, else GitHub's.",
     .may_be_empty = true},
    /* The hourly quota comes back within the default. */
    {"max-wait", "TIME", .help = "The longest pause for a rate limit.", "1h5m",
     .may_be_empty = true},
    FLAG_CACHE("Where `--list-missing` reads a `path` source."),
    {0},
};

const Subcommand command_publish = {
    .name = "publish",
    .summary = "Upload wheels to a GitHub release",
    .description = "Uploads a matrix's verified wheels to a GitHub release, with the token in "
                   "`$GH_TOKEN` or `$GITHUB_TOKEN`. A rerun uploads only what is missing.",
    .example = "matrix.yml --repo OWNER/NAME --tag v1.0",
    .operands = OPERAND_MATRIX,
    .flags = flags,
    .run = run,
};
