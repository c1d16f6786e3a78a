#include "doctor/torch_choice.h"

#include "audit/parts.h"
#include "compat/version.h"
#include "doctor/problems.h"

static bool lies_in(const Library *library, const char *package)
{
    size_t length = strlen(package);

    return g_ascii_strncasecmp(library->path, package, length) == 0 && library->path[length] == '/';
}

static bool has_module_in(const GPtrArray *libraries, const char *package)
{
    for (guint i = 0; i < libraries->len; i++) {
        if (lies_in(libraries->pdata[i], package) && library_is_extension(libraries->pdata[i])) {
            return true;
        }
    }
    return false;
}

/* The one package that holds them all, if the project's own is another and has modules; or NULL. */
static char *second_package(const Evidence *evidence, const GPtrArray *loaded,
                            const GPtrArray *others)
{
    const char *path = ((const Library *)others->pdata[0])->path;
    g_autofree char *package = g_strndup(path, strcspn(path, "/"));
    g_autofree char *own = project_normalize(evidence->name->project, '_');

    for (guint i = 0; i < others->len; i++) {
        if (!lies_in(others->pdata[i], package) || lies_in(others->pdata[i], own)) {
            return NULL;
        }
    }
    return has_module_in(loaded, own) ? g_steal_pointer(&package) : NULL;
}

static int oldest_first(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

static char *list_series(const GPtrArray *libraries)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < libraries->len; i++) {
        g_autofree char *series = part_named_torch(libraries->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(all, series, g_str_equal, NULL)) {
            g_ptr_array_add(all, g_steal_pointer(&series));
        }
    }
    g_ptr_array_sort(all, oldest_first);
    g_ptr_array_add(all, NULL);
    return g_strjoinv(", ", (char **)all->pdata);
}

void torch_choice_judge(const Evidence *evidence, GPtrArray *loaded, const char *torch,
                        json_t *problems, json_t *notes)
{
    g_autofree char *series = torch ? version_series(torch) : NULL;
    g_autoptr(GPtrArray) others = series ? parts_for_other_torches(loaded, series) : NULL;

    if (!others || others->len == 0) {
        return;
    }
    g_autofree char *package = second_package(evidence, loaded, others);
    g_autofree char *held = list_series(others);
    g_autofree char *cause = g_strdup_printf("%s has libraries for torch %s and none for %s",
                                             package ? package : "the wheel", held, series);
    if (!package) {
        problems_add(problems, "torch", cause, "install one of those, or use another wheel");
        return;
    }
    g_autofree char *note = g_strdup_printf("An optional part will not load: %s.", cause);
    json_array_append_new(notes, json_from_line(note));
    for (guint i = loaded->len; i-- > 0;) {
        if (lies_in(loaded->pdata[i], package)) {
            g_ptr_array_remove_index(loaded, i);
        }
    }
}
