#include "wheelhouse/runtime.h"

#include "base/words.h"

Runtime runtime_of(const char *python, const char *torch)
{
    return (Runtime){g_intern_string(python), g_intern_string(torch)};
}

Runtime runtime_of_cell(const Cell *cell)
{
    return runtime_of(cell->python.name, cell->builder ? cell->torch : NULL);
}

static bool texts_agree(const char *a, const char *b)
{
    return !a || !b || a == b;
}

bool runtimes_agree(Runtime a, Runtime b)
{
    return texts_agree(a.python, b.python) && texts_agree(a.torch, b.torch);
}

GArray *runtimes_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Runtime));
}

void runtimes_add(GArray *runtimes, Runtime runtime)
{
    bool is_new = runtime.python != NULL;

    for (guint i = 0; is_new && i < runtimes->len; i++) {
        Runtime known = g_array_index(runtimes, Runtime, i);
        is_new = known.python != runtime.python || known.torch != runtime.torch;
    }
    g_array_append_vals(runtimes, &runtime, is_new);
}

char *runtimes_describe(const GArray *runtimes)
{
    g_autoptr(GPtrArray) names = words_new();

    for (guint i = 0; i < runtimes->len; i++) {
        Runtime runtime = g_array_index(runtimes, Runtime, i);
        g_ptr_array_add(names, g_strjoin(" with torch ", runtime.python, runtime.torch, NULL));
    }
    return names->len ? words_join(names, ", ") : NULL;
}

static int compare_versions(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

GPtrArray *runtimes_torches(const GArray *runtimes)
{
    GPtrArray *torches = words_new();

    for (guint i = 0; i < runtimes->len; i++) {
        words_add_once(torches, g_array_index(runtimes, Runtime, i).torch);
    }
    g_ptr_array_sort(torches, compare_versions);
    return torches;
}

void runtimes_to_json(const GArray *runtimes, json_t *object)
{
    g_autoptr(GPtrArray) pythons = words_new();
    g_autoptr(json_t) pairs = json_array();
    bool has_torch = false;

    for (guint i = 0; i < runtimes->len; i++) {
        Runtime runtime = g_array_index(runtimes, Runtime, i);
        words_add_once(pythons, runtime.python);
        json_array_append_new(
            pairs, json_pack("{ss ss*}", "python", runtime.python, "torch", runtime.torch));
        has_torch |= runtime.torch != NULL;
    }
    json_object_set_new(object, "pythons", json_from_strv(words_vector(pythons)));
    if (has_torch) {
        json_object_set(object, "runtimes", pairs);
    }
}

GArray *runtimes_from_json(const json_t *object)
{
    const json_t *pairs = json_object_get(object, "runtimes");
    g_auto(GStrv) pythons = json_to_strv(json_object_get(object, "pythons"));
    GArray *runtimes = runtimes_new();

    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        runtimes_add(runtimes, runtime_of(json_text(pair, "python"), json_text(pair, "torch")));
    }
    for (char **python = pythons; !json_array_size(pairs) && *python; python++) {
        runtimes_add(runtimes, runtime_of(*python, NULL));
    }
    return runtimes;
}
