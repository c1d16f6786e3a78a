#include "index/site.h"

#include "index/channels.h"
#include "index/manifest.h"
#include "index/page.h"
#include "index/simple.h"
#include "io/files.h"
#include "io/http.h"
#include "wheelhouse/receipt.h"
#include "wheelhouse/wheelhouse.h"

/* An installer gives up when a metadata file that the index announces is not there. */
static bool link_to_base(BuiltWheel *wheel, const SiteOptions *options, GError **error)
{
    g_autofree char *metadata = g_strconcat(wheel->path, ".metadata", NULL);
    g_autofree char *name = g_uri_escape_string(wheel->file, NULL, FALSE);
    g_autofree char *base =
        g_uri_escape_string(options->base_url, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "[]%", FALSE);
    Digest found;

    if (options->write_metadata && !wheel_write_metadata(wheel->path, metadata, error)) {
        return false;
    }
    if (!digest_of_file(metadata, &found, NULL) ||
        !g_str_equal(wheel->metadata_sha256, found.hex)) {
        g_clear_pointer(&wheel->metadata_sha256, g_free);
    }
    wheel->url = g_build_path("/", base, name, NULL);
    return true;
}

/* Whether it belongs in the list of new wheels. A failed one does, since a site may list it. */
static bool take_wheel(BuiltWheel *wheel, const SiteOptions *options, guint *left_out,
                       const Job *job, GError **error)
{
    if (!job_continues(job, error) || !built_wheel_examine(wheel, error)) {
        return false;
    }
    if (!wheel->channel) {
        job_say(job,
                "left out %s: neither its label nor its code names a CUDA version, so it has "
                "no channel",
                wheel->file);
        return false;
    }
    if (!wheel_list_accepts(wheel, error)) {
        return false;
    }
    if (wheel->state == STATE_FAILED) {
        g_autofree char *state = built_wheel_describe_state(wheel);
        job_say(job, "left out %s, which %s", wheel->file, state);
        ++*left_out;
        return true;
    }
    return !options->base_url || link_to_base(wheel, options, error);
}

static gint64 modified(const BuiltWheel *wheel)
{
    OsFileStamp stamp;

    return os_file_stamp(wheel->path, &stamp) ? stamp.modified : 0;
}

static int compare_oldest_first(const void *a, const void *b)
{
    gint64 left = modified(*(BuiltWheel *const *)a);
    gint64 right = modified(*(BuiltWheel *const *)b);

    return (left > right) - (left < right);
}

static GPtrArray *read_new(const SiteOptions *options, guint *left_out, const Job *job,
                           GError **error)
{
    if (!options->wheels) {
        return built_wheels_new();
    }
    if (options->published) {
        return receipt_read(options->wheels, error);
    }
    g_autoptr(GPtrArray) found =
        wheelhouse_check(options->wheels, error) ? built_wheels_open(options->wheels, error) : NULL;
    g_autoptr(GPtrArray) wheels = built_wheels_new();

    for (guint i = 0; found && !*error && i < found->len; i++) {
        if (take_wheel(found->pdata[i], options, left_out, job, error)) {
            g_ptr_array_add(wheels, built_wheel_ref(found->pdata[i]));
        }
    }
    /* Where no commit time tells two sources apart, the one that is listed later wins. */
    g_ptr_array_sort(wheels, compare_oldest_first);
    return *error ? NULL : g_steal_pointer(&wheels);
}

static GPtrArray *read_own(const char *site, GError **error)
{
    g_autofree char *manifest = g_build_filename(site, MANIFEST_FILE, NULL);
    g_autofree char *front = g_build_filename(site, "index.html", NULL);

    if (file_size(manifest) >= 0) {
        return wheel_list_read(manifest, error);
    }
    if (file_size(front) >= 0) {
        error_set(error, STATUS_USAGE,
                  "%s was not written by wheelmatrix, and would be replaced; give --out a folder "
                  "of its own",
                  front);
        return NULL;
    }
    return built_wheels_new();
}

static bool complete(GPtrArray *wheels, const SiteOptions *options, GError **error)
{
    g_autoptr(Workspace) scratch = workspace_new(options->folder, error);

    return scratch && options->complete(options->source, wheels, workspace_path(scratch), error);
}

static GPtrArray *merge_all(GPtrArray *kept, const GPtrArray *newer, const SiteOptions *options,
                            const Job *job, GError **error)
{
    g_autoptr(GPtrArray) wheels = options->previous
                                      ? manifest_fetch_previous(options->previous, job, error)
                                      : built_wheels_new();

    if (!wheels) {
        return NULL;
    }
    for (char *const *glob = options->drop; glob && *glob; glob++) {
        if (manifest_drop(wheels, *glob) + manifest_drop(kept, *glob) == 0 && !options->complete) {
            job_say(job, "--drop '%s' matches no earlier wheel", *glob);
        }
    }
    if (!manifest_merge(wheels, kept, error) || !manifest_merge(wheels, newer, error) ||
        (options->complete && !complete(wheels, options, error))) {
        return NULL;
    }
    if (wheels->len == 0 && newer->len == 0 && !options->drop) {
        error_set(error, STATUS_FAILED, "%s holds no wheel to list",
                  options->wheels ? options->wheels : "the repository");
        return NULL;
    }
    manifest_mark_yanked(wheels);
    return g_steal_pointer(&wheels);
}

static bool holds(const char *path, const BuiltWheel *wheel)
{
    Digest found;

    return file_size(path) == wheel->size && digest_of_file(path, &found, NULL) &&
           digest_equal(&wheel->sha256, &found);
}

/* A deployment replaces the whole site, so the wheels that the previous one holds come along. */
static bool fetch_wheel(const BuiltWheel *wheel, const char *copy, const SiteOptions *options,
                        const Job *job, GError **error)
{
    g_autofree char *local =
        options->wheels ? g_build_filename(options->wheels, wheel->file, NULL) : NULL;
    g_autofree char *root = options->previous ? index_root(options->previous) : NULL;
    g_autofree char *path = built_wheel_site_path(wheel);

    if (local && holds(local, wheel)) {
        return file_copy(local, copy, error);
    }
    if (root && index_is_remote(root)) {
        g_autofree char *link = g_uri_escape_string(path, "/", FALSE);
        g_autofree char *url = g_strconcat(root, link, NULL);
        return http_download(url, wheel->sha256.hex, copy, job, error);
    }
    g_autofree char *earlier = root ? g_strconcat(root, path, NULL) : NULL;
    if (earlier && holds(earlier, wheel)) {
        return file_copy(earlier, copy, error);
    }
    return fail(error, STATUS_FAILED,
                "the site lists %s, but that file is gone or has changed; put it into %s, or "
                "forget it with --drop",
                path, options->wheels ? options->wheels : "a folder of wheels");
}

static bool place_wheel(const BuiltWheel *wheel, const SiteOptions *options, const Job *job,
                        GError **error)
{
    g_autofree char *path = built_wheel_site_path(wheel);
    g_autofree char *target = g_build_filename(options->folder, path, NULL);
    g_autofree char *metadata = g_strconcat(target, ".metadata", NULL);

    if (!job_continues(job, error)) {
        return false;
    }
    if (!holds(target, wheel)) {
        g_autoptr(Workspace) incoming = workspace_new(options->folder, error);
        g_autofree char *copy =
            incoming ? g_build_filename(workspace_path(incoming), "wheel", NULL) : NULL;
        if (!copy || !fetch_wheel(wheel, copy, options, job, error) ||
            !file_rename(copy, target, error)) {
            return false;
        }
    }
    return wheel_write_metadata(target, metadata, error);
}

/* The set of the files that the wheels put into a site. */
static GHashTable *files_of(const GPtrArray *wheels)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) listings = channels_list(wheels);

    for (guint i = 0; i < listings->len; i++) {
        const Listing *listing = listings->pdata[i];
        g_hash_table_add(files,
                         g_strjoin("/", listing->channel, listing->project, "index.html", NULL));
        g_hash_table_add(files, g_strconcat(listing->channel, "/index.html", NULL));
    }
    for (guint i = 0; i < wheels->len; i++) {
        const BuiltWheel *wheel = wheels->pdata[i];
        g_autofree char *path = built_wheel_site_path(wheel);
        if (!wheel->url) {
            g_hash_table_add(files, g_strconcat(path, ".metadata", NULL));
            g_hash_table_add(files, g_steal_pointer(&path));
        }
    }
    return files;
}

static void remove_with_empty_parents(const char *site, const char *relative)
{
    g_autofree char *path = g_build_filename(site, relative, NULL);
    g_autofree char *parent = g_path_get_dirname(relative);

    if (os_remove(path) && !g_str_equal(parent, ".")) {
        remove_with_empty_parents(site, parent);
    }
}

static void remove_unlisted(const char *site, GHashTable *had, const GPtrArray *wheels)
{
    g_autoptr(GHashTable) has = files_of(wheels);
    GHashTableIter paths;
    void *path;

    g_hash_table_iter_init(&paths, had);
    while (g_hash_table_iter_next(&paths, &path, NULL)) {
        if (!g_hash_table_contains(has, path)) {
            remove_with_empty_parents(site, path);
        }
    }
}

static bool write_pages(const char *site, GHashTable *pages, GError **error)
{
    GHashTableIter folders;
    void *folder, *html;

    g_hash_table_iter_init(&folders, pages);
    while (g_hash_table_iter_next(&folders, &folder, &html)) {
        g_autofree char *path = g_build_filename(site, folder, "index.html", NULL);
        if (!file_write(path, html, -1, error)) {
            return false;
        }
    }
    return true;
}

GPtrArray *site_write(const SiteOptions *options, guint *left_out, const Job *job, GError **error)
{
    g_autoptr(Compat) compat = compat_load(NULL, error);
    g_autoptr(GPtrArray) own = compat ? read_own(options->folder, error) : NULL;
    g_autoptr(GHashTable) had = own ? files_of(own) : NULL;
    g_autoptr(GPtrArray) newer = own ? read_new(options, left_out, job, error) : NULL;
    g_autoptr(GPtrArray) wheels = newer ? merge_all(own, newer, options, job, error) : NULL;
    g_autoptr(GHashTable) pages = wheels ? simple_pages(wheels, error) : NULL;
    g_autofree char *manifest = g_build_filename(options->folder, MANIFEST_FILE, NULL);

    if (!pages) {
        return NULL;
    }
    g_hash_table_insert(pages, g_strdup("."), page_render(wheels, options->title, compat));
    workspace_sweep(options->folder);
    /* In this order, a site that is being served never links to a file that is not there. */
    for (guint i = 0; i < wheels->len; i++) {
        const BuiltWheel *wheel = wheels->pdata[i];
        if (!wheel->url && !place_wheel(wheel, options, job, error)) {
            return NULL;
        }
    }
    if (!wheel_list_write(manifest, wheels, error) || !write_pages(options->folder, pages, error)) {
        return NULL;
    }
    remove_unlisted(options->folder, had, wheels);
    return g_steal_pointer(&wheels);
}
