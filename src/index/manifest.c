#include "index/manifest.h"

#include "compat/pep440.h"
#include "io/files.h"
#include "io/http.h"

bool index_is_remote(const char *index)
{
    return g_regex_match_simple("^https?://", index, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *index_root(const char *index)
{
    g_autofree char *bare = strstr(index, "://") ? g_strndup(index, strcspn(index, "?#")) : NULL;
    g_autofree char *path = bare ? g_filename_from_uri(bare, NULL, NULL) : NULL;
    g_autoptr(GRegex) end =
        g_regex_new("(/(index\\.html|" MANIFEST_FILE "))?/*\\z", G_REGEX_RAW, 0, NULL);
    g_autofree char *whole =
        bare && !path ? g_strdup(bare) : path_absolute(path ? path : index, NULL);
    g_autofree char *root = g_regex_replace_literal(end, whole, -1, 0, "", 0, NULL);

    return g_strconcat(root, "/", NULL);
}

static GPtrArray *download(const char *url, const Job *job, GError **error)
{
    g_autofree char *shown = url_without_secrets(url);
    HttpRequest request = {
        .url = url, .headers = ARGV("Cache-Control: no-cache"), .size_limit = WHEEL_LIST_LIMIT};
    g_autoptr(HttpResponse) response = http_request(&request, job, error);

    if (response && response->status != 200) {
        g_set_error(error, HTTP_ERROR,
                    response->status == 404 ? HTTP_ERROR_MISSING : HTTP_ERROR_REFUSED,
                    "cannot read the index: %s answers HTTP %d", shown, response->status);
        return NULL;
    }
    return response ? wheel_list_parse(response->body->str, response->body->len, shown, error)
                    : NULL;
}

GPtrArray *manifest_fetch(const char *index, const Job *job, GError **error)
{
    g_autofree char *root = index_root(index);
    g_autofree char *manifest = g_strconcat(root, MANIFEST_FILE, NULL);

    if (index_is_remote(root)) {
        return download(manifest, job, error);
    }
    if (file_size(manifest) < 0) {
        error_set(error, STATUS_USAGE,
                  "%s has no " MANIFEST_FILE "; name a site that `wheelmatrix index` wrote", index);
        return NULL;
    }
    return wheel_list_read(manifest, error);
}

GPtrArray *manifest_fetch_previous(const char *index, const Job *job, GError **error)
{
    g_autoptr(GError) problem = NULL;
    GPtrArray *wheels = manifest_fetch(index, job, &problem);

    if (g_error_matches(problem, HTTP_ERROR, HTTP_ERROR_MISSING)) {
        g_autofree char *shown = url_without_secrets(index);
        job_say(job, "%s has no index yet (HTTP 404), so no earlier wheel counts", shown);
        return built_wheels_new();
    }
    if (!wheels) {
        g_propagate_error(error, g_steal_pointer(&problem));
    }
    return wheels;
}

static bool update(BuiltWheel **place, BuiltWheel *newer, GError **error)
{
    BuiltWheel *listed = *place;

    if (!digest_equal(&listed->sha256, &newer->sha256)) {
        return newer->state == STATE_FAILED ||
               fail(error, STATUS_FAILED,
                    "the index already lists %s with other bytes, and lock files hold their hash; "
                    "build another version or commit, or forget the listed one with --drop",
                    newer->file);
    }
    /* A failed wheel goes nowhere new. */
    if (newer->state == STATE_FAILED) {
        g_free(newer->url);
        g_free(newer->metadata_sha256);
        newer->url = g_strdup(listed->url);
        newer->metadata_sha256 = g_strdup(listed->metadata_sha256);
    }
    built_wheel_inherit(newer, listed->verdicts);
    *place = built_wheel_ref(newer);
    built_wheel_unref(listed);
    return true;
}

bool manifest_merge(GPtrArray *wheels, const GPtrArray *newer, GError **error)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < wheels->len; i++) {
        g_hash_table_insert(places, built_wheel_site_path(wheels->pdata[i]),
                            GUINT_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < newer->len; i++) {
        BuiltWheel *wheel = newer->pdata[i];
        g_autofree char *path = built_wheel_site_path(wheel);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, path));
        if (place && !update((BuiltWheel **)&wheels->pdata[place - 1], wheel, error)) {
            return false;
        }
        if (!place && (wheel->state != STATE_FAILED || wheel->yanked)) {
            g_ptr_array_add(wheels, built_wheel_ref(wheel));
        }
    }
    return true;
}

guint manifest_drop(GPtrArray *wheels, const char *glob)
{
    guint before = wheels->len;

    for (guint i = before; i-- > 0;) {
        if (g_pattern_match_simple(glob, ((const BuiltWheel *)wheels->pdata[i])->file)) {
            g_ptr_array_remove_index(wheels, i);
        }
    }
    return before - wheels->len;
}

static int compare_newest_first(const void *a, const void *b)
{
    const BuiltWheel *left = ((const Candidate *)a)->wheel;
    const BuiltWheel *right = ((const Candidate *)b)->wheel;
    int order = version_order(right->name->version, left->name->version);

    return order ? order
                 : (right->commit_time > left->commit_time) -
                       (right->commit_time < left->commit_time);
}

static char *public_version(const BuiltWheel *wheel)
{
    return g_strndup(wheel->name->version, strcspn(wheel->name->version, "+"));
}

/* Installers order builds by the number that their tag starts with. */
static guint64 build_number(const BuiltWheel *wheel)
{
    const char *tag = wheel->name->build;

    return tag ? g_ascii_strtoull(tag, NULL, 10) + 1 : 0;
}

static int compare_builds(const void *a, const void *b)
{
    const Candidate *left = a;
    const Candidate *right = b;

    if (left->age != right->age) {
        return left->age < right->age ? -1 : 1;
    }
    return (build_number(right->wheel) > build_number(left->wheel)) -
           (build_number(right->wheel) < build_number(left->wheel));
}

/* Gives each build of a source an age of its own. */
static void age_builds(GArray *candidates)
{
    Candidate before = {0};
    guint age = 0;

    g_array_sort(candidates, compare_builds);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        age += before.wheel && compare_builds(&before, candidate) != 0;
        before = *candidate;
        candidate->age = age;
    }
}

GArray *manifest_candidates(const GPtrArray *wheels)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GHashTable) ages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    /* The sort is stable, so between equal commit times, the one listed later is the newer. */
    for (guint i = wheels->len; i-- > 0;) {
        Candidate candidate = {.wheel = wheels->pdata[i]};
        if (candidate.wheel->state != STATE_FAILED) {
            g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, compare_newest_first);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        g_autofree char *version = public_version(candidate->wheel);
        g_autofree char *key = g_strjoin(" ", version, candidate->wheel->revision, NULL);
        if (!g_hash_table_contains(ages, key)) {
            g_hash_table_insert(ages, g_strdup(key), GUINT_TO_POINTER(g_hash_table_size(ages)));
        }
        candidate->age = GPOINTER_TO_UINT(g_hash_table_lookup(ages, key));
    }
    age_builds(candidates);
    return candidates;
}

static bool serves_python_of(const BuiltWheel *wheel, const BuiltWheel *other)
{
    return other->python && wheel_name_serves_python(wheel->name, other->python);
}

static bool has_wider_platform(const WheelName *name, const WheelName *other)
{
    g_autofree char *glibc = wheel_name_glibc(name);
    g_autofree char *others = wheel_name_glibc(other);

    return others && (!glibc || version_compare(glibc, others) < 0);
}

/* Installers prefer the narrowest tags that fit, and only then the highest build tag. */
static bool hides_rebuild(const BuiltWheel *wheel, const BuiltWheel *rebuild)
{
    bool wider =
        has_wider_platform(rebuild->name, wheel->name) ||
        (wheel_name_spans_pythons(rebuild->name) && !wheel_name_spans_pythons(wheel->name));

    return wider && !has_wider_platform(wheel->name, rebuild->name) &&
           serves_python_of(rebuild, wheel) &&
           g_str_equal(rebuild->name->version, wheel->name->version) &&
           build_number(rebuild) > build_number(wheel);
}

static const BuiltWheel *find_hidden_rebuild(const GPtrArray *standing, const BuiltWheel *wheel)
{
    for (guint i = 0; i < standing->len; i++) {
        if (hides_rebuild(wheel, standing->pdata[i])) {
            return standing->pdata[i];
        }
    }
    return NULL;
}

/* The wheel of another commit that an installer would weigh against this one, or NULL. */
static const BuiltWheel *find_rival(const GPtrArray *standing, const BuiltWheel *wheel)
{
    for (guint i = 0; i < standing->len; i++) {
        const BuiltWheel *other = standing->pdata[i];
        if (g_strcmp0(other->revision, wheel->revision) != 0 &&
            (serves_python_of(other, wheel) || serves_python_of(wheel, other))) {
            return other;
        }
    }
    return NULL;
}

/* The wheels that stand in that channel with the wheel's project, public version and OS. */
static GPtrArray *group_of(GHashTable *groups, const BuiltWheel *wheel, const char *channel)
{
    g_autofree char *version = public_version(wheel);
    g_autofree char *key = g_strjoin(" ", channel, wheel->project, version, wheel->os, NULL);

    if (!g_hash_table_contains(groups, key)) {
        g_hash_table_insert(groups, g_strdup(key), g_ptr_array_new());
    }
    return g_hash_table_lookup(groups, key);
}

void manifest_mark_yanked(GPtrArray *wheels)
{
    g_autoptr(GArray) candidates = manifest_candidates(wheels);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < wheels->len; i++) {
        BuiltWheel *wheel = wheels->pdata[i];
        wheel->hides_rebuild = false;
        g_free(wheel->yanked);
        wheel->yanked = wheel->state == STATE_FAILED ? built_wheel_describe_state(wheel) : NULL;
    }
    for (guint i = 0; i < candidates->len; i++) {
        BuiltWheel *wheel = g_array_index(candidates, Candidate, i).wheel;
        g_autoptr(GArray) channels = built_wheel_channels(wheel);
        const GPtrArray *standing = group_of(groups, wheel, wheel->channel);
        const BuiltWheel *rival = find_rival(standing, wheel);
        const BuiltWheel *rebuild = find_hidden_rebuild(standing, wheel);
        if (rival) {
            wheel->yanked = g_strconcat("superseded by ", rival->name->version, NULL);
        } else if (rebuild) {
            wheel->yanked = g_strconcat("superseded by ", rebuild->file, NULL);
            wheel->hides_rebuild = true;
        }
        for (guint j = 0; !wheel->yanked && j < channels->len; j++) {
            g_ptr_array_add(group_of(groups, wheel, g_array_index(channels, IndexChannel, j).name),
                            wheel);
        }
    }
}
