#include "store/upkeep.h"

#include "base/files.h"
#include "os/fs.h"
#include "store/store.h"

#include <archive.h>
#include <archive_entry.h>

#define ENTRIES "v" STORE_FORMAT
#define HISTORY "history.json"

enum {
    CHUNK = 1 << 16,
    ABANDONED_SECONDS = 3600,
};

typedef struct archive Archive;
typedef struct archive_entry Member;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, archive_entry_free)

typedef struct {
    char *path;
    OsFileStamp stamp;
} Entry;

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->path);
}

static void find_files(const char *folder, GArray *entries)
{
    g_auto(GStrv) names = folder_list(folder);

    for (char **name = names; *name; name++) {
        Entry entry = {.path = g_build_filename(folder, *name, NULL)};
        if (os_file_stamp(entry.path, &entry.stamp)) {
            g_array_append_val(entries, entry);
        } else {
            find_files(entry.path, entries);
            g_free(entry.path);
        }
    }
}

static GArray *list_entries(const char *store, const char *part)
{
    g_autofree char *folder = g_build_filename(store, part, NULL);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));

    g_array_set_clear_func(entries, entry_clear);
    find_files(folder, entries);
    return entries;
}

static void count(StoreSize *size, gint64 bytes)
{
    size->entries++;
    size->bytes += bytes;
}

StoreSize store_measure(const char *store)
{
    g_autoptr(GArray) entries = list_entries(store, ENTRIES);
    StoreSize size = {0};

    for (guint i = 0; i < entries->len; i++) {
        count(&size, (gint64)g_array_index(entries, Entry, i).stamp.size);
    }
    return size;
}

static int newest_first(const void *a, const void *b)
{
    gint64 left = ((const Entry *)a)->stamp.modified;
    gint64 right = ((const Entry *)b)->stamp.modified;

    return (left < right) - (left > right);
}

StoreSize store_prune(const char *store, gint64 limit)
{
    g_autoptr(GArray) entries = list_entries(store, ENTRIES);
    g_autoptr(GArray) incoming = list_entries(store, "incoming");
    gint64 abandoned = (g_get_real_time() - (gint64)ABANDONED_SECONDS * G_USEC_PER_SEC) * 1000;
    StoreSize removed = {0};

    for (guint i = 0; i < incoming->len; i++) {
        const Entry *entry = &g_array_index(incoming, Entry, i);
        if (entry->stamp.modified < abandoned) {
            g_remove(entry->path);
        }
    }
    g_array_sort(entries, newest_first);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        limit -= (gint64)entry->stamp.size;
        if (limit < 0 && g_remove(entry->path) == 0) {
            count(&removed, (gint64)entry->stamp.size);
        }
    }
    return removed;
}

static bool fail_archive(GError **error, Archive *archive, const char *path)
{
    const char *cause = archive_error_string(archive);

    return fail(error, STATUS_FAILED, "%s: %s", path, cause ? cause : "not a whole archive");
}

/* A file that another run has just pruned is passed over. */
static bool export_file(Archive *archive, const char *store, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(Member) member = archive_entry_new();

    if (!file) {
        return true;
    }
    size_t size = g_mapped_file_get_length(file);
    archive_entry_set_pathname(member, path_below(path, store));
    archive_entry_set_mode(member, AE_IFREG | 0644);
    archive_entry_set_size(member, (gint64)size);
    return archive_write_header(archive, member) == ARCHIVE_OK &&
           archive_write_data(archive, g_mapped_file_get_contents(file), size) == (gssize)size;
}

bool store_export(const char *store, const char *path, StoreSize *size, GError **error)
{
    g_autoptr(GArray) entries = list_entries(store, ENTRIES);
    g_autofree char *history = g_build_filename(store, HISTORY, NULL);
    g_autoptr(Scratch) partial = g_strconcat(path, ".partial", NULL);
    g_autoptr(Archive) archive = archive_write_new();

    if (!folder_make_parent(path, error)) {
        return false;
    }
    archive_write_set_format_pax_restricted(archive);
    bool ok = archive_write_open_filename(archive, partial) == ARCHIVE_OK &&
              export_file(archive, store, history);
    for (guint i = 0; ok && i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        ok = export_file(archive, store, entry->path);
        count(size, (gint64)entry->stamp.size);
    }
    if (!ok || archive_write_close(archive) != ARCHIVE_OK) {
        return fail_archive(error, archive, path);
    }
    return file_rename(partial, path, error);
}

static bool import_file(Archive *archive, const char *path, const char *to, GError **error)
{
    g_autoptr(FILE) file = file_open(to, "wb", error);
    char buffer[CHUNK];
    gssize size = 0;

    while (file && (size = archive_read_data(archive, buffer, sizeof buffer)) > 0) {
        fwrite(buffer, 1, size, file);
    }
    return size < 0 ? fail_archive(error, archive, path) : file && file_close(&file, to, error);
}

bool store_import(const char *store, const char *path, StoreSize *size, char **history,
                  GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    g_autoptr(Scratch) temporary = store_temporary_path(store);
    Member *member;

    archive_read_support_format_tar(archive);
    int status = archive_read_open_filename(archive, path, CHUNK);
    while (status == ARCHIVE_OK && (status = archive_read_next_header(archive, &member)) == 0) {
        const char *name = archive_entry_pathname(member);
        g_autofree char *hex = text_match("^" ENTRIES "/../(.*)", name ? name : "");
        Digest key;
        bool entry = digest_parse(hex, &key);
        if (!entry && g_strcmp0(name, HISTORY) != 0) {
            return fail(error, STATUS_USAGE, "%s is not a store of format " STORE_FORMAT, path);
        }
        if (!import_file(archive, path, temporary, error)) {
            return false;
        }
        if (!entry) {
            g_free(*history);
            *history = file_read(temporary, NULL);
            continue;
        }
        g_autofree char *to = store_path(store, &key);
        if (!file_rename(temporary, to, error)) {
            return false;
        }
        count(size, archive_entry_size(member));
    }
    return status == ARCHIVE_EOF || fail_archive(error, archive, path);
}
