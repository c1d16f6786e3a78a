#include "source/patch.h"

#include "base/files.h"
#include "base/mode.h"
#include "base/unpack.h"
#include "source/diff.h"

#define PATCH_SIZE_LIMIT (16 * MIB)

static GString *read_bytes(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size;

    return g_file_get_contents(path, &bytes, &size, error) ? g_string_new_len(bytes, (gssize)size)
                                                           : NULL;
}

static bool load_diff(Patch *patch, const char *path, GError **error)
{
    if (file_size(path) > PATCH_SIZE_LIMIT) {
        return fail(error, STATUS_FAILED, "%s is larger than the limit for a patch, %d MiB", path,
                    (int)(PATCH_SIZE_LIMIT / MIB));
    }
    patch->text = read_bytes(path, error);
    if (!patch->text) {
        return false;
    }
    diff_normalise(patch->text);
    patch->name = g_path_get_basename(path);
    patch->digest = digest_of_bytes(patch->text->str, patch->text->len);
    patch->files = diff_parse(patch->text, error);
    g_prefix_error(error, "%s:", path);
    return patch->files != NULL;
}

Patch *patch_load(const PatchSpec *spec, const char *with, GError **error)
{
    g_autoptr(Patch) patch = g_new0(Patch, 1);

    patch->spec = spec;
    if (spec->file) {
        return load_diff(patch, spec->file, error) ? g_steal_pointer(&patch) : NULL;
    }
    g_autoptr(Hasher) hasher = hasher_new();
    hasher_add_text(hasher, spec->path);
    hasher_add_text(hasher, spec->replace);
    hasher_add_text(hasher, with);
    patch->digest = hasher_finish(hasher);
    patch->name = g_strconcat("replacement in ", spec->path, NULL);
    patch->text = g_string_new(with);
    return g_steal_pointer(&patch);
}

void patch_free(Patch *patch)
{
    g_clear_pointer(&patch->files, g_ptr_array_unref);
    if (patch->text) {
        g_string_free(patch->text, TRUE);
    }
    g_free(patch->name);
    g_free(patch);
}

static char *target_path(const char *tree, const char *name, bool exists, GError **error)
{
    g_autofree char *path = path_inside(tree, name, error);

    if (!path) {
        return NULL;
    }
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        error_set(error, STATUS_FAILED, "%s is a link; patch the file that it leads to", name);
    } else if (exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, STATUS_FAILED,
                  "the source has no file %s; paths start at the top of the source", name);
    } else if (!exists && g_file_test(path, G_FILE_TEST_EXISTS)) {
        error_set(error, STATUS_FAILED, "the source already has %s, which the patch creates", name);
    } else {
        return g_steal_pointer(&path);
    }
    return NULL;
}

static bool write_bytes(const char *path, const GString *bytes, bool executable, GError **error)
{
    return file_write(path, bytes->str, (gssize)bytes->len, error) &&
           file_set_executable(path, executable, error);
}

static bool tree_has(const char *tree, const char *name, GFileTest test)
{
    g_autofree char *path = name ? path_inside(tree, name, NULL) : NULL;

    return path && g_file_test(path, test);
}

/* The folders and file name with which both names end, or NULL. */
static const char *shared_ending(const char *a, const char *b)
{
    for (const char *rest = a; rest && b; rest = strchr(rest, '/'), rest += rest != NULL) {
        size_t length = strlen(rest);
        size_t before = strlen(b) - length;
        if (*rest != '/' && g_str_has_suffix(b, rest) && (before == 0 || b[before - 1] == '/')) {
            return rest;
        }
    }
    return NULL;
}

/* The name without its first folder, where the tree has no such folder. */
static const char *without_top(const char *tree, const char *name)
{
    const char *slash = name ? strchr(name, '/') : NULL;
    g_autofree char *top = slash ? g_strndup(name, slash - name) : NULL;

    return slash && !tree_has(tree, top, G_FILE_TEST_IS_DIR) ? slash + 1 : name;
}

/* `diff -u` names its files as the author's shell did: old/x and new/x, or x.orig and x. */
static const char *choose_name(const FileDiff *diff, const char *tree)
{
    const char *name = diff->new_name ? diff->new_name : diff->old_name;
    const char *shared = shared_ending(diff->new_name, diff->old_name);
    const char *likeliest = g_str_has_prefix(name, diff->new_name ? "b/" : "a/") ? name + 2 : name;
    const char *choices[] = {likeliest, diff->old_name, shared, without_top(tree, diff->new_name),
                             without_top(tree, diff->old_name)};

    for (size_t i = 0; i < G_N_ELEMENTS(choices) && diff->change != FILE_CREATED; i++) {
        if (tree_has(tree, choices[i], G_FILE_TEST_IS_REGULAR)) {
            return choices[i];
        }
    }
    return shared && shared != name ? shared : likeliest;
}

static bool write_result(const FileDiff *diff, const char *from, const char *to,
                         const GString *result, GError **error)
{
    bool executable = diff->mode ? diff->mode & 0100 : file_is_executable(from);

    if (diff->change == FILE_DELETED && diff->hunks->len > 0 && result->len > 0) {
        return fail(error, STATUS_FAILED, "%s holds more than the patch deletes", diff->old_name);
    }
    if (diff->change == FILE_DELETED || diff->change == FILE_RENAMED) {
        path_remove(from);
    }
    return diff->change == FILE_DELETED || write_bytes(to, result, executable, error);
}

static bool apply_file_diff(const FileDiff *diff, const char *tree, GError **error)
{
    const char *old_name = diff->from_git ? diff->old_name : choose_name(diff, tree);
    const char *new_name = diff->from_git ? diff->new_name : old_name;
    bool created = diff->change == FILE_CREATED;
    bool in_place = diff->change == FILE_EDITED || diff->change == FILE_DELETED;
    g_autofree char *from = target_path(tree, old_name, !created, error);
    g_autofree char *to = from ? target_path(tree, new_name, in_place, error) : NULL;
    g_autoptr(GString) content = !to ? NULL : created ? g_string_new("") : read_bytes(from, error);

    if (content) {
        g_autoptr(GString) result = diff_apply(diff, old_name, content, error);
        if (!result) {
            return false;
        }
        if (write_result(diff, from, to, result, error)) {
            return true;
        }
    }
    g_prefix_error(error, "%d: ", diff->line);
    return false;
}

static bool apply_replacement(const Patch *patch, const char *tree, GError **error)
{
    const PatchSpec *spec = patch->spec;
    g_autofree char *path = target_path(tree, spec->path, true, error);
    g_autoptr(GString) content = path ? read_bytes(path, error) : NULL;
    g_autoptr(GString) anchor = g_string_new(spec->replace);
    g_autoptr(GString) with = g_string_new(patch->text->str);

    if (!content) {
        return false;
    }
    const char *feed = strchr(content->str, '\n');
    if (feed && feed > content->str && feed[-1] == '\r' && !strchr(anchor->str, '\r')) {
        g_string_replace(anchor, "\n", "\r\n", 0);
        g_string_replace(with, "\n", "\r\n", 0);
    }
    if (anchor->len == 0 || g_string_replace(content, anchor->str, with->str, 0) == 0) {
        return fail(error, STATUS_FAILED, "the replacement matches nothing: %s does not hold '%s'",
                    spec->path, spec->replace);
    }
    return write_bytes(path, content, file_is_executable(path), error);
}

bool patch_apply(const Patch *patch, const char *tree, GError **error)
{
    if (!patch->files && !apply_replacement(patch, tree, error)) {
        g_prefix_error(error, "%s: ", patch->spec->position);
        return false;
    }
    for (guint i = 0; patch->files && i < patch->files->len; i++) {
        if (!apply_file_diff(patch->files->pdata[i], tree, error)) {
            g_prefix_error(error, "%s:", patch->spec->file);
            return false;
        }
    }
    return true;
}
