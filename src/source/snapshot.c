/* A snapshot is <digest>/tree beside <digest>/source.json. It appears whole or not at all. */
#include "source/fetch.h"

#include "base/files.h"
#include "os/fs.h"

enum {
    SNAPSHOT_FORMAT = 1,
    POLL_MICROSECONDS = 50000,
};

static char *snapshot_path(const Fetch *fetch, const Digest *digest, const char *suffix)
{
    return g_strdup_printf("%s/trees/%s%s", fetch->folder, digest->hex, suffix);
}

static bool mark_in_use(const Fetch *fetch, GError **error)
{
    Source *source = fetch->source;
    g_autofree char *path = snapshot_path(fetch, &source->digest, ".use");

    if (!folder_make_parent(path, error)) {
        return false;
    }
    while (job_continues(fetch->job, error) &&
           os_lock_try(path, OS_LOCK_SHARED, &source->lock, error) && !source->lock) {
        g_usleep(POLL_MICROSECONDS);
    }
    return source->lock != NULL;
}

static bool adopt(const Fetch *fetch)
{
    Source *source = fetch->source;
    g_autofree char *path = snapshot_path(fetch, &source->digest, "/source.json");
    g_autoptr(json_t) record = json_read_format(path, SNAPSHOT_FORMAT, NULL);

    return record && g_file_test(source->snapshot, G_FILE_TEST_IS_DIR) &&
           json_object_update(source->description, json_object_get(record, "facts")) == 0;
}

static bool create(const Fetch *fetch, SnapshotFill *fill, const void *context, GError **error)
{
    const Digest *digest = &fetch->source->digest;
    g_autofree char *folder = snapshot_path(fetch, digest, "");
    g_autoptr(Scratch) staging = snapshot_path(fetch, digest, ".part");
    g_autofree char *tree = g_build_filename(staging, "tree", NULL);
    g_autofree char *record_path = g_build_filename(staging, "source.json", NULL);
    json_t *facts = json_object();
    g_autoptr(json_t) record = json_pack("{si so}", "format", SNAPSHOT_FORMAT, "facts", facts);

    path_remove(staging);
    path_remove(folder);
    if (!folder_make(tree, error) || !fill(fetch, context, tree, facts, error)) {
        return false;
    }
    json_object_update(fetch->source->description, facts);
    return json_write(record_path, record, error) && file_rename(staging, folder, error);
}

bool snapshot_provide(const Fetch *fetch, SnapshotFill *fill, const void *context, GError **error)
{
    Source *source = fetch->source;
    g_autofree char *lock_path = snapshot_path(fetch, &source->digest, ".lock");

    source->snapshot = snapshot_path(fetch, &source->digest, "/tree");
    if (!mark_in_use(fetch, error)) {
        return false;
    }
    g_autoptr(OsLock) lock = job_lock(fetch->job, lock_path, error);
    return lock && (adopt(fetch) || create(fetch, fill, context, error));
}

void snapshot_drop(const Fetch *fetch, const Digest *digest)
{
    g_autofree char *use = snapshot_path(fetch, digest, ".use");
    g_autofree char *record = snapshot_path(fetch, digest, "/source.json");
    g_autofree char *folder = snapshot_path(fetch, digest, "");
    g_autoptr(OsLock) lock = NULL;

    if (os_lock_try(use, OS_LOCK_EXCLUSIVE, &lock, NULL) && lock) {
        path_remove(record); /* first, so that half a tree is never adopted */
        path_remove(folder);
    }
}
