/* Members are written here and not by archive_write_disk, which changes the umask of the whole
 * process while other threads create files. */
#include "base/unpack.h"

#include "base/files.h"
#include "base/mode.h"
#include "os/fs.h"

#include <archive.h>
#include <archive_entry.h>

enum {
    BLOCK_BYTES = 65536,
};

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

typedef struct {
    Archive *archive;
    const char *folder;
    gint64 size, size_limit;
    const Job *job;
} Unpacking;

char *path_inside(const char *folder, const char *relative, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(relative, "/" G_DIR_SEPARATOR_S, -1);
    g_autoptr(GString) path = g_string_new(folder);
    size_t start = path->len;

    if (g_path_is_absolute(relative) || g_strv_contains((const char *const *)parts, "..")) {
        error_set(error, STATUS_FAILED, "the path '%s' leads outside its folder", relative);
        return NULL;
    }
    for (char **part = parts; *part; part++) {
        if (!**part || g_str_equal(*part, ".")) {
            continue;
        }
        if (path->len > start && g_file_test(path->str, G_FILE_TEST_IS_SYMLINK)) {
            error_set(error, STATUS_FAILED, "the path '%s' leads through the link '%s'", relative,
                      path->str + start + 1);
            return NULL;
        }
        g_string_append_printf(path, "/%s", *part);
    }
    return g_string_free(g_steal_pointer(&path), FALSE);
}

static bool is_folder(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool fail_archive(Archive *archive, GError **error)
{
    const char *reason = archive_error_string(archive);

    return fail(error, STATUS_FAILED, "%s", reason ? reason : "it is damaged");
}

static bool has_room(const Unpacking *unpacking, gint64 more, GError **error)
{
    if (more <= unpacking->size_limit - unpacking->size) {
        return true;
    }
    g_autofree char *limit = size_format(unpacking->size_limit);
    return fail(error, STATUS_FAILED, "it unpacks to more than the limit of %s", limit);
}

static bool write_file(Unpacking *unpacking, const char *path, bool executable, GError **error)
{
    g_autoptr(FILE) file = file_open(path, "wb", error);
    char block[BLOCK_BYTES];
    la_ssize_t size;

    if (!file) {
        return false;
    }
    while ((size = archive_read_data(unpacking->archive, block, sizeof block)) > 0) {
        if (!has_room(unpacking, size, error) || !job_continues(unpacking->job, error)) {
            return false;
        }
        if (fwrite(block, 1, (size_t)size, file) != (size_t)size) {
            return fail_errno(error, "write", path);
        }
        unpacking->size += size;
    }
    if (size < 0) {
        return fail_archive(unpacking->archive, error);
    }
    return file_close(&file, path, error) && file_set_executable(path, executable, error);
}

/* A hard link becomes a copy of the earlier member. */
static bool write_twin(Unpacking *unpacking, const char *member, const char *path, GError **error)
{
    g_autofree char *twin = path_inside(unpacking->folder, member, error);

    if (!twin || !has_room(unpacking, file_size(twin), error)) {
        return false;
    }
    if (is_folder(twin)) {
        return fail(error, STATUS_FAILED, "it has a hard link to the folder '%s'", member);
    }
    unpacking->size += file_size(twin);
    return folder_make_parent(path, error) && folder_copy(twin, path, error);
}

static bool write_member(Unpacking *unpacking, struct archive_entry *entry, GError **error)
{
    const char *name = archive_entry_pathname(entry);
    const char *twin = archive_entry_hardlink(entry);
    const char *target = archive_entry_symlink(entry);

    if (!name) {
        return fail_archive(unpacking->archive, error);
    }
    g_autofree char *path = path_inside(unpacking->folder, name, error);
    if (!path || !has_room(unpacking, archive_entry_size(entry), error)) {
        return false;
    }
    if (is_folder(path)) {
        return archive_entry_filetype(entry) == AE_IFDIR ||
               fail(error, STATUS_FAILED, "'%s' is both a folder and a file", name);
    }
    if (g_strcmp0(twin, name) == 0) {
        return true; /* how tar stores a file that it was given twice */
    }
    g_remove(path);
    if (twin) {
        return write_twin(unpacking, twin, path, error);
    }
    switch (archive_entry_filetype(entry)) {
    case AE_IFDIR:
        return folder_make(path, error);
    case AE_IFREG:
        return write_file(unpacking, path, archive_entry_perm(entry) & 0100, error);
    case AE_IFLNK:
        return folder_make_parent(path, error) && os_link(target ? target : "", path, error);
    default:
        return fail(error, STATUS_FAILED, "'%s' is a device or a pipe", name);
    }
}

static bool write_members(Unpacking *unpacking, GError **error)
{
    for (int count = 0; count <= UNPACK_MEMBER_LIMIT; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(unpacking->archive, &entry);
        if (status == ARCHIVE_EOF) {
            return count > 0 || fail(error, STATUS_FAILED, "it is empty");
        }
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return fail_archive(unpacking->archive, error);
        }
        if (!job_continues(unpacking->job, error) || !write_member(unpacking, entry, error)) {
            return false;
        }
    }
    return fail(error, STATUS_FAILED, "it has more than the limit of %d members",
                UNPACK_MEMBER_LIMIT);
}

/* The one folder that holds everything, or else the folder itself. */
static char *top_folder(const char *folder)
{
    g_auto(GStrv) names = folder_list(folder);
    g_autofree char *top = NULL;

    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, "__MACOSX") || g_str_has_prefix(*name, "._")) {
            continue; /* what macOS adds beside the folder that it packs */
        }
        if (top) {
            return g_strdup(folder);
        }
        top = g_build_filename(folder, *name, NULL);
    }
    return top && is_folder(top) ? g_steal_pointer(&top) : g_strdup(folder);
}

static bool move_contents(const char *from, const char *to, GError **error)
{
    g_auto(GStrv) names = folder_list(from);
    bool ok = true;

    for (char **name = names; ok && *name; name++) {
        g_autofree char *child_from = g_build_filename(from, *name, NULL);
        g_autofree char *child_to = g_build_filename(to, *name, NULL);
        ok = is_folder(child_from) && is_folder(child_to)
                 ? move_contents(child_from, child_to, error)
                 : file_rename(child_from, child_to, error);
    }
    return ok;
}

bool unpack_archive_within(const char *archive, const char *folder, gint64 size_limit,
                           const Job *job, GError **error)
{
    g_autoptr(FILE) file = file_open(archive, "rb", error);
    g_autoptr(Scratch) staging = file ? folder_make_unique(folder, ".unpacking-", error) : NULL;
    g_autoptr(Archive) reader = archive_read_new();
    Unpacking unpacking = {reader, staging, 0, size_limit, job};

    if (!staging) {
        return false;
    }
    archive_read_support_filter_all(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    if ((archive_read_open_FILE(reader, file) != ARCHIVE_OK && !fail_archive(reader, error)) ||
        !write_members(&unpacking, error)) {
        g_prefix_error(error, "cannot unpack %s: ", archive);
        return false;
    }
    g_autofree char *top = top_folder(staging);
    return move_contents(top, folder, error);
}

bool unpack_archive(const char *archive, const char *folder, const Job *job, GError **error)
{
    return unpack_archive_within(archive, folder, UNPACK_SIZE_LIMIT, job, error);
}
