#include "wheel/requirement.h"

#include "base/text.h"
#include "wheel/name.h"

static void append_suffix(GString *out, const GMatchInfo *match, int group, const char *word)
{
    g_autofree char *found = g_match_info_fetch(match, group);
    g_autofree char *number = g_match_info_fetch(match, group + 1);

    if (!found || !*found) {
        return;
    }
    if (!word) {
        word = *found == 'a' ? "a" : *found == 'b' ? "b" : "rc";
    }
    g_string_append_printf(out, "%s%" G_GUINT64_FORMAT, word,
                           g_ascii_strtoull(number ? number : "", NULL, 10));
}

static void append_segments(GString *out, const GMatchInfo *match, int group, const char *lead)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    g_auto(GStrv) segments = g_strsplit_set(text ? text : "", "-_.", -1);

    for (char **segment = segments; *segment; segment++) {
        const char *start = *segment;
        bool number = start[strspn(start, "0123456789")] == '\0';
        while (number && start[0] == '0' && start[1]) {
            start++;
        }
        g_string_append_printf(out, "%s%s", segment == segments ? lead : ".", start);
    }
}

char *version_normalize(const char *version)
{
    g_autoptr(GRegex) regex = g_regex_new("^v?(?:0!|(\\d+!))?(\\d+(?:\\.\\d+)*)"
                                          "(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\\d*))?"
                                          "(?:(-(?=\\d)|[-_.]?(?:post|rev|r)[-_.]?)(\\d*))?"
                                          "(?:[-_.]?(dev)[-_.]?(\\d*))?"
                                          "(?:\\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?\\z",
                                          G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(version, -1);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, lower, 0, &match)) {
        return NULL;
    }
    g_autofree char *epoch = g_match_info_fetch(match, 1);
    GString *out = g_string_new(epoch);
    append_segments(out, match, 2, "");
    append_suffix(out, match, 3, NULL);
    append_suffix(out, match, 5, ".post");
    append_suffix(out, match, 7, ".dev");
    append_segments(out, match, 9, "+");
    return g_string_free(out, FALSE);
}

static char *fetch_stripped(const GMatchInfo *match, int group)
{
    char *text = g_match_info_fetch(match, group);

    return text ? g_strstrip(text) : g_strdup("");
}

Requirement *requirement_parse(const char *line, const char *project)
{
    g_autoptr(GRegex) regex = g_regex_new("^([\\w.-]+) *(\\[[^]]*\\])?[ (]*([^;)]*)[ )]*(?:;(.*))?",
                                          G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, line, 0, &match)) {
        return NULL;
    }
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autoptr(Requirement) requirement = g_new0(Requirement, 1);
    *requirement = (Requirement){project_normalize(name, '-'), fetch_stripped(match, 2),
                                 fetch_stripped(match, 3), fetch_stripped(match, 4)};
    if (!g_str_equal(requirement->project, project) ||
        g_regex_match_simple("\\bextra\\b", requirement->marker, G_REGEX_RAW, 0)) {
        return NULL;
    }
    return g_steal_pointer(&requirement);
}

void requirement_free(Requirement *requirement)
{
    g_free(requirement->project);
    g_free(requirement->extras);
    g_free(requirement->specifier);
    g_free(requirement->marker);
    g_free(requirement);
}

enum {
    SUFFIX_KEYS = 4
};

static gint64 number_after(const char *pattern, const char *version, gint64 absent)
{
    g_autofree char *digits = text_match(pattern, version);

    return digits ? g_ascii_strtoll(digits, NULL, 10) : absent;
}

/* Within one release: dev < a < b < rc < final < post. */
static void suffix_keys(const char *version, gint64 keys[SUFFIX_KEYS])
{
    g_autofree char *stage = text_match("^[\\d.]+(a|b|rc|\\.dev)", version);

    keys[0] = stage ? *stage : 'z';
    keys[1] = number_after("^[\\d.]+(?:a|b|rc)(\\d+)", version, 0);
    keys[2] = number_after("^[^+]*\\.post(\\d+)", version, -1);
    keys[3] = number_after("^[^+]*\\.dev(\\d+)", version, G_MAXINT64);
}

static int compare_public(const char *a, const char *b)
{
    gint64 left[SUFFIX_KEYS];
    gint64 right[SUFFIX_KEYS];
    int order = version_compare(a, b);

    suffix_keys(a, left);
    suffix_keys(b, right);
    for (int i = 0; order == 0 && i < SUFFIX_KEYS; i++) {
        order = (left[i] > right[i]) - (left[i] < right[i]);
    }
    return order;
}

/* Whether the version's release begins with the bound's numbers, less its last `dropped`. */
static bool shares_prefix(const char *version, const char *bound, guint dropped)
{
    g_autofree char *release = text_match("^(\\d+(?:\\.\\d+)*)", version);
    g_autofree char *prefix = text_match("^(\\d+(?:\\.\\d+)*)", bound);
    g_auto(GStrv) have = g_strsplit(release, ".", -1);
    g_auto(GStrv) want = g_strsplit(prefix, ".", -1);
    guint count = g_strv_length(have);

    for (guint i = 0; i + dropped < g_strv_length(want); i++) {
        if (version_compare(i < count ? have[i] : "0", want[i]) != 0) {
            return false;
        }
    }
    return true;
}

static bool is_prerelease(const char *version)
{
    return g_regex_match_simple("^[^+]*(a|b|rc|dev)\\d", version, G_REGEX_RAW, 0);
}

static bool clause_accepts(const char *clause, const char *version)
{
    g_autofree char *relation = text_match("^ *([<>=!~]=*)", clause);
    g_autofree char *text = text_match("^[ <>=!~]*(.*?)(?:\\.\\*)? *$", clause);
    g_autofree char *bound = text ? version_normalize(text) : NULL;

    if (!relation || !bound) {
        return true;
    }
    int order = compare_public(version, bound);
    const char *label = strchr(bound, '+');
    bool equal = strchr(clause, '*')
                     ? shares_prefix(version, bound, 0)
                     : order == 0 && (!label || g_strcmp0(label, strchr(version, '+')) == 0);
    switch (relation[0]) {
    case '=':
        return equal;
    case '!':
        return !equal;
    case '~':
        return order >= 0 && shares_prefix(version, bound, 1);
    case '>':
        return relation[1] ? order >= 0 : order > 0;
    default:
        return relation[1]
                   ? order <= 0
                   : order < 0 && (version_compare(version, bound) < 0 || is_prerelease(bound));
    }
}

bool specifier_accepts(const char *specifier, const char *version)
{
    g_auto(GStrv) clauses = g_strsplit(specifier, ",", -1);
    g_autofree char *normal = version_normalize(version);

    for (char **clause = clauses; *clause; clause++) {
        if (!clause_accepts(*clause, normal ? normal : "0")) {
            return false;
        }
    }
    return true;
}
