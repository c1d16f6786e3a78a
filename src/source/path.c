/* `path` sources. A snapshot is named by its files' bytes, and those are read again only when a
 * file's stamp has changed. */
#include "source/fetch.h"

#include "base/files.h"
#include "base/mode.h"
#include "os/fs.h"
#include "source/worktree.h"

enum {
    MEMO_FORMAT = 1,
    /* A file changed this recently could change again within the same tick of its clock. */
    SETTLING_SECONDS = 2,
};

static Digest stamps_of(const Worktree *worktree, bool *settled)
{
    g_autoptr(Hasher) hasher = hasher_new();
    gint64 recent = (g_get_real_time() - SETTLING_SECONDS * G_USEC_PER_SEC) * 1000;

    *settled = true;
    for (guint i = 0; i < worktree->files->len; i++) {
        const WorkFile *file = worktree->files->pdata[i];
        OsFileStamp stamp = {0};
        os_file_stamp(file->path, &stamp);
        *settled &= stamp.changed < recent;
        hasher_add_text(hasher, file->name);
        hasher_add_text(hasher, file->link);
        hasher_add(hasher, &stamp, sizeof stamp);
    }
    return hasher_finish(hasher);
}

static bool hash_file(Hasher *hasher, const WorkFile *file, const char *path, GError **error)
{
    Digest content;

    hasher_add_text(hasher, file->name);
    hasher_add_text(hasher, file->link);
    if (file->link) {
        return true;
    }
    if (!digest_of_file(path, &content, error)) {
        return false;
    }
    hasher_add_text(hasher, file_is_executable(path) ? "executable" : "file");
    hasher_add_text(hasher, content.hex);
    return true;
}

/* Of the files themselves, or of their copies in `tree`. */
static bool digest_of_files(const Fetch *fetch, const Worktree *worktree, const char *tree,
                            Digest *digest, GError **error)
{
    g_autoptr(Hasher) hasher = hasher_new();

    for (guint i = 0; i < worktree->files->len; i++) {
        const WorkFile *file = worktree->files->pdata[i];
        g_autofree char *copy = tree ? g_build_filename(tree, file->name, NULL) : NULL;
        if (!job_continues(fetch->job, error) ||
            !hash_file(hasher, file, copy ? copy : file->path, error)) {
            return false;
        }
    }
    *digest = hasher_finish(hasher);
    return true;
}

static bool copy_files(const Fetch *fetch, const void *context, const char *tree,
                       G_GNUC_UNUSED json_t *facts, GError **error)
{
    const Worktree *worktree = context;
    Digest copied;

    for (guint i = 0; i < worktree->files->len; i++) {
        const WorkFile *file = worktree->files->pdata[i];
        g_autofree char *copy = g_build_filename(tree, file->name, NULL);
        if (!job_continues(fetch->job, error) || !folder_make_parent(copy, error) ||
            !folder_copy(file->path, copy, error)) {
            return false;
        }
    }
    return digest_of_files(fetch, worktree, tree, &copied, error) &&
           (digest_equal(&copied, &fetch->source->digest) ||
            fail(error, STATUS_FAILED, "%s changed while it was being copied; run this again",
                 fetch->spec->location));
}

static bool identify(const Fetch *fetch, const Worktree *worktree, GError **error)
{
    Digest *digest = &fetch->source->digest;
    Digest name = digest_of_text(fetch->spec->location);
    g_autofree char *memo_path = g_strdup_printf("%s/paths/%.32s.json", fetch->folder, name.hex);
    g_autoptr(json_t) memo = json_read_format(memo_path, MEMO_FORMAT, NULL);
    const char *remembered = json_text(memo, "digest");
    Digest earlier;
    bool known = remembered && digest_parse(remembered, &earlier);
    bool settled;
    Digest stamps = stamps_of(worktree, &settled);

    if (known && g_strcmp0(json_text(memo, "stamps"), stamps.hex) == 0) {
        *digest = earlier;
        return true;
    }
    if (!digest_of_files(fetch, worktree, NULL, digest, error)) {
        return false;
    }
    if (known && !digest_equal(&earlier, digest)) {
        snapshot_drop(fetch, &earlier); /* or each edit would cost a copy of the tree */
    }
    g_autoptr(json_t) update = json_pack("{si ss ss}", "format", MEMO_FORMAT, "digest", digest->hex,
                                         "stamps", settled ? stamps.hex : "");
    return json_write(memo_path, update, error);
}

bool fetch_path(const Fetch *fetch, GError **error)
{
    Source *source = fetch->source;
    g_autoptr(Worktree) worktree = worktree_read(fetch, error);

    if (!worktree || !identify(fetch, worktree, error)) {
        return false;
    }
    source->commit = g_strdup(worktree->commit);
    if (source->commit) {
        json_object_set_new(source->description, "commit_time",
                            json_integer(worktree->commit_time));
        json_object_set_new(source->description, "dirty", json_boolean(worktree->dirty));
    }
    json_object_set_new(source->description, "sha256", json_string(source->digest.hex));
    return snapshot_provide(fetch, copy_files, worktree, error);
}
