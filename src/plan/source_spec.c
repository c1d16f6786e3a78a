#include "plan/source_spec.h"

#include "base/path.h"
#include "os/fs.h"
#include "yaml/node.h"

#define RELEASE "[A-Za-z0-9][\\w.-]* *== *[\\w.!+-]+"
#define RELEASE_EXAMPLE "a release such as flash-attn==2.8.3"

static const char *const kinds[] = {[SOURCE_GIT] = "git",
                                    [SOURCE_PATH] = "path",
                                    [SOURCE_ARCHIVE] = "archive",
                                    [SOURCE_PYPI] = "pypi"};

/* Where the path starts in scheme://host/path or user@host:path. NULL for a local path. */
static const char *url_path(const char *text)
{
    const char *scheme_end = strstr(text, "://");

    if (scheme_end && scheme_end != text + 1) { /* one letter is a drive */
        return scheme_end + 3 + strcspn(scheme_end + 3, "/");
    }
    return g_regex_match_simple("\\A[\\w.-]+@[\\w.-]+:", text, G_REGEX_RAW, 0) ? strchr(text, ':')
                                                                               : NULL;
}

static const Node *find_kind(const Node *node, SourceSpec *spec, GError **error)
{
    const Node *location = NULL;

    for (SourceKind kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const Node *found = node_get(node, kinds[kind]);
        if (found && location) {
            node_error(found, error, "the source has both '%s' and '%s'; keep one",
                       kinds[spec->kind], kinds[kind]);
            return NULL;
        }
        if (found) {
            location = found;
            spec->kind = kind;
        }
    }
    if (!location) {
        node_error(node, error, "the source needs one of git, path, archive and pypi");
    }
    return location;
}

bool source_spec_of_release(const char *typed, SourceSpec *spec, GError **error)
{
    g_auto(GStrv) words = g_strsplit(typed, " ", -1);

    if (!g_regex_match_simple("\\A" RELEASE "\\z", typed, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "'%s' is not " RELEASE_EXAMPLE, typed);
    }
    spec->kind = SOURCE_PYPI;
    spec->location = g_strjoinv("", words);
    return true;
}

static bool read_location(const Node *node, SourceSpec *spec, GError **error)
{
    g_autofree char *typed = NULL;

    if (spec->kind == SOURCE_PYPI) {
        return node_read_matching(node, RELEASE, RELEASE_EXAMPLE, &typed, error) &&
               source_spec_of_release(typed, spec, error);
    }
    if (!node_read_text(node, &typed, error)) {
        return false;
    }
    if (spec->kind == SOURCE_PATH && url_path(typed)) {
        return node_fail(node, error, "'path' takes a folder; put a URL under 'git' or 'archive'");
    }
    spec->location = url_path(typed) ? g_strdup(typed) : node_resolve_path(node, typed);
    return true;
}

static bool refuse_unless(bool belongs, const Node *node, const char *key, SourceKind kind,
                          GError **error)
{
    return belongs || !node_get(node, key) ||
           node_fail(node_get(node, key), error, "'%s' does not go with '%s'; remove it", key,
                     kinds[kind]);
}

static bool read_submodules(const Node *node, SourceSpec *spec, GError **error)
{
    g_autofree char *word = node && node->plain ? g_ascii_strdown(node->text, -1) : g_strdup("");

    if (!node || g_strv_contains(KEYS("true", "yes", "all", "recursive"), word)) {
        return true;
    }
    spec->submodules = g_new0(char *, node_count(node) + 1);
    for (guint i = 0, kept = 0;
         i < node_count(node) && !g_strv_contains(KEYS("false", "no", "none"), word); i++) {
        if (!node_read_inner_path(node_item(node, i), &spec->submodules[kept], error)) {
            return false;
        }
        kept += spec->submodules[kept] != NULL;
    }
    return true;
}

/* Digests are pasted in either letter case. A branch's name keeps its own. */
static void lower_digest(char *text)
{
    if (text && strlen(text) >= 40 && !text[strspn(text, G_CSET_DIGITS "abcdefABCDEF")]) {
        for (; *text; text++) {
            *text = g_ascii_tolower(*text);
        }
    }
}

static bool refuse_moving_reference(const Node *node, GError **error)
{
    for (const char *const *key = KEYS("branch", "tag", "ref", "rev"); *key; key++) {
        if (node_get(node, *key)) {
            return node_fail(node_get(node, *key), error,
                             "unknown key '%s'; did you mean 'commit'? A source is pinned by its "
                             "40-digit hash",
                             *key);
        }
    }
    return true;
}

static char *place_of(const Node *node)
{
    g_autofree char *file = node ? os_real_path(node->file) : NULL;

    return node ? g_strdup_printf("%s:%d:%d", file ?: node->file, node->line, node->column) : NULL;
}

bool source_spec_read(const Node *node, SourceSpec *spec, GError **error)
{
    if (!refuse_moving_reference(node, error) ||
        !node_check_map(node,
                        KEYS("git", "path", "archive", "pypi", "commit", "sha256", "submodules",
                             "subdirectory"),
                        error)) {
        return false;
    }
    const Node *location = find_kind(node, spec, error);
    bool packed = spec->kind == SOURCE_ARCHIVE || spec->kind == SOURCE_PYPI;
    if (!location || !read_location(location, spec, error) ||
        !refuse_unless(spec->kind == SOURCE_GIT, node, "commit", spec->kind, error) ||
        !refuse_unless(packed, node, "sha256", spec->kind, error) ||
        !node_read_text(node_get(node, "commit"), &spec->commit, error) ||
        !node_read_matching(node_get(node, "sha256"), "[0-9a-fA-F]{64}", "64 hex digits",
                            &spec->sha256, error) ||
        !read_submodules(node_get(node, "submodules"), spec, error) ||
        !node_read_inner_path(node_get(node, "subdirectory"), &spec->subdirectory, error)) {
        return false;
    }
    spec->pin_place = place_of(node_get(node, "commit") ?: node_get(node, "pypi"));
    lower_digest(spec->commit);
    lower_digest(spec->sha256);
    return spec->kind != SOURCE_GIT || spec->commit ||
           node_fail(location, error, "a git source needs 'commit', the 40-digit hash to build");
}

void source_spec_clear(SourceSpec *spec)
{
    g_free(spec->location);
    g_free(spec->commit);
    g_free(spec->sha256);
    g_strfreev(spec->submodules);
    g_free(spec->subdirectory);
    g_free(spec->matrix_file);
    g_free(spec->pin_place);
}

/* The @ before a commit, which is not the one after a URL's user, nor one in an existing path. */
static const char *find_commit_mark(const char *text)
{
    const char *path = url_path(text);

    return !path && g_file_test(text, G_FILE_TEST_EXISTS) ? NULL : strrchr(path ? path : text, '@');
}

static SourceKind kind_without_commit(const char *location)
{
    if (!url_path(location)) {
        return g_file_test(location, G_FILE_TEST_IS_DIR) ? SOURCE_PATH : SOURCE_ARCHIVE;
    }
    return g_regex_match_simple("\\.(zip|tgz|tar(\\.\\w+)?)([?#]|\\z)", location, G_REGEX_RAW, 0)
               ? SOURCE_ARCHIVE
               : SOURCE_GIT;
}

bool recipe_override_source(Recipe *recipe, const char *text, GError **error)
{
    SourceSpec *spec = &recipe->source;
    const char *start = text + (g_str_has_prefix(text, "git+") && url_path(text) ? 4 : 0);
    const char *mark = find_commit_mark(start);
    g_autofree char *location = mark ? g_strndup(start, mark - start) : g_strdup(start);

    if (!*location || (mark && !mark[1])) {
        return fail(error, STATUS_USAGE, "--source takes PATH_OR_URL or PATH_OR_URL@COMMIT");
    }
    if (!url_path(location) && !g_file_test(location, G_FILE_TEST_EXISTS)) {
        return fail(error, STATUS_USAGE, "--source: there is no file or folder %s", location);
    }
    spec->kind = mark ? SOURCE_GIT : kind_without_commit(location);
    g_free(spec->location);
    spec->location = url_path(location) ? g_strdup(location) : path_absolute(location, NULL);
    /* A URL alone is a mirror of the recipe's commit. Where it has none, fetching refuses HEAD
     * and says which commit that is. */
    char *commit = g_strdup(mark ? mark + 1 : spec->commit ? spec->commit : "HEAD");
    lower_digest(commit);
    g_free(spec->commit);
    spec->commit = commit;
    if (spec->kind != SOURCE_GIT) {
        g_clear_pointer(&spec->commit, g_free);
    }
    if (spec->kind != SOURCE_ARCHIVE) {
        g_clear_pointer(&spec->sha256, g_free);
    }
    return true;
}
