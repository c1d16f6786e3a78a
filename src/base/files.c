#include "base/files.h"

#include "base/text.h"
#include "os/fs.h"

FILE *file_open(const char *path, const char *mode, GError **error)
{
    if (mode[0] != 'r' && !folder_make_parent(path, error)) {
        return NULL;
    }
    FILE *file = os_fopen(path, mode);
    if (!file) {
        fail_errno(error, "open", path);
    }
    return file;
}

bool file_close(FILE **file, const char *path, GError **error)
{
    bool broken = ferror(*file);

    return (fclose(g_steal_pointer(file)) == 0 && !broken) || fail_errno(error, "write", path);
}

char *file_read(const char *path, GError **error)
{
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, error);
    return text;
}

char *file_read_stream(FILE *file)
{
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)MAX(ftell(file), 0);
    char *text = g_malloc(size + 1);

    fseek(file, 0, SEEK_SET);
    text[fread(text, 1, size, file)] = '\0';
    return text;
}

bool file_write(const char *path, const void *data, gssize size, GError **error)
{
    return folder_make_parent(path, error) &&
           g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

static bool copy_contents(const char *from, const char *to, const Job *job, GError **error)
{
    g_autoptr(FILE) in = file_open(from, "rb", error);
    g_autoptr(FILE) out = in ? file_open(to, "wb", error) : NULL;
    char buffer[65536];
    size_t size;
    GStatBuf status;

    if (!out) {
        return false;
    }
    while ((size = fread(buffer, 1, sizeof buffer, in)) > 0) {
        if (job && !job_continues(job, error)) {
            return false;
        }
        if (fwrite(buffer, 1, size, out) != size) {
            return fail_errno(error, "write", to);
        }
    }
    if (ferror(in) || g_stat(from, &status) != 0) {
        return fail_errno(error, "read", from);
    }
    if ((status.st_mode & 0100) && g_chmod(to, 0755) != 0) {
        return fail_errno(error, "change the mode of", to);
    }
    return file_close(&out, to, error);
}

bool file_copy(const char *from, const char *to, GError **error)
{
    return copy_contents(from, to, NULL, error);
}

bool file_rename(const char *from, const char *to, GError **error)
{
    return folder_make_parent(to, error) &&
           (g_rename(from, to) == 0 || fail_errno(error, "write", to));
}

gint64 file_size(const char *path)
{
    GStatBuf status;

    return g_stat(path, &status) == 0 ? status.st_size : -1;
}

bool folder_make(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "create", path);
}

bool folder_make_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    return folder_make(parent, error);
}

char *folder_make_unique(const char *parent, const char *prefix, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%sXXXXXX", parent, prefix);

    if (!folder_make(parent, error)) {
        return NULL;
    }
    if (!g_mkdtemp_full(path, 0777)) {
        fail_errno(error, "create a folder in", parent);
        return NULL;
    }
    return g_steal_pointer(&path);
}

GStrv folder_list(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, text_compare_indirect);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

bool path_copy(const char *from, const char *to, const Job *job, GError **error)
{
    g_autofree char *target = g_file_read_link(from, NULL);

    if (job && !job_continues(job, error)) {
        return false;
    }
    if (target) {
        return os_link(target, to, error);
    }
    if (!g_file_test(from, G_FILE_TEST_IS_DIR)) {
        return copy_contents(from, to, job, error);
    }
    g_auto(GStrv) names = folder_list(from);
    bool ok = folder_make(to, error);
    for (char **name = names; ok && *name; name++) {
        g_autofree char *child_from = g_build_filename(from, *name, NULL);
        g_autofree char *child_to = g_build_filename(to, *name, NULL);
        ok = path_copy(child_from, child_to, job, error);
    }
    return ok;
}

bool folder_copy(const char *from, const char *to, GError **error)
{
    return path_copy(from, to, NULL, error);
}

void path_remove(const char *path)
{
    if (g_remove(path) == 0 || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return;
    }
    g_chmod(path, 0700);
    g_auto(GStrv) names = folder_list(path);
    for (char **name = names; *name; name++) {
        g_autofree char *child = g_build_filename(path, *name, NULL);
        path_remove(child);
    }
    g_rmdir(path);
}

void scratch_free(Scratch *path)
{
    path_remove(path);
    g_free(path);
}
