#include "plan/cell.h"

#include "plan/condition.h"

const char *const cell_placeholders[] = {"os",           "python",     "torch",        "cuda",
                                         "cuda_number",  "cuda_major", "commit",       "arch_list",
                                         "arch_numbers", "arch_cmake", "arch_gencode", "arch_label",
                                         "revision",     NULL};

static GString *append_without_dots(GString *text, const char *version)
{
    for (; *version; version++) {
        if (*version != '.') {
            g_string_append_c(text, *version);
        }
    }
    return text;
}

static char *make_id(const Cell *cell)
{
    GString *id = append_without_dots(g_string_new("cp"), cell->python.name);

    if (cell->torch) {
        g_string_append(g_string_append(id, "-torch"), cell->torch);
    }
    append_without_dots(g_string_append(id, "-cu"), cell->cuda);
    g_autofree char *targets = targets_label(cell->targets);
    g_string_append(g_string_append_c(id, '-'), targets);
    gsize platform = id->len + 1;
    g_string_append(g_string_append_c(id, '-'), cell->os.name);
    g_strdelimit(id->str + platform, "-", '_');
    return g_string_free(id, FALSE);
}

Cell *cell_new(const char *const *values)
{
    Cell *cell = g_new0(Cell, 1);

    cell->os = platform_named(values[AXIS_OS]);
    cell->python = python_named(values[AXIS_PYTHON]);
    cell->torch = g_str_equal(values[AXIS_TORCH], TORCH_NONE) ? NULL : g_strdup(values[AXIS_TORCH]);
    cell->cuda = g_strdup(values[AXIS_CUDA]);
    cell->targets = targets_from_joined(values[AXIS_ARCH]);
    cell->id = make_id(cell);
    return cell;
}

void cell_free(Cell *cell)
{
    g_free(cell->id);
    g_free(cell->torch);
    g_free(cell->cuda);
    g_array_unref(cell->targets);
    g_clear_pointer(&cell->trimmed, g_array_unref);
    g_clear_pointer(&cell->added, g_hash_table_unref);
    g_free(cell);
}

const Cell *cell_builder(const Cell *cell)
{
    return cell->builder ?: cell;
}

static json_t *added_to_json(GHashTable *added)
{
    json_t *object = json_object();
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(added), (GCompareFunc)strcmp);

    for (GList *key = keys; key; key = key->next) {
        json_object_set_new(object, key->data, json_string(g_hash_table_lookup(added, key->data)));
    }
    return object;
}

json_t *cell_to_json(const Cell *cell)
{
    return json_pack("{ss ss ss ss? ss so so* so* ss*}", "id", cell->id, "os", cell->os.name,
                     "python", cell->python.name, "torch", cell->torch, "cuda", cell->cuda, "arch",
                     targets_to_json_list(cell->targets), "trimmed",
                     cell->trimmed ? targets_to_json_list(cell->trimmed) : NULL, "added",
                     cell->added ? added_to_json(cell->added) : NULL, "built_in",
                     cell_builder(cell) == cell ? NULL : cell->builder->id);
}

static char *arch_numbers(const Cell *cell)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < cell->targets->len && !targets_at(cell->targets, i).ptx; i++) {
        g_autofree char *number = arch_number(targets_at(cell->targets, i));
        g_string_append_printf(text, "%s%s", i ? ";" : "", number);
    }
    return g_string_free(text, FALSE);
}

static char *axis_value(const Cell *cell, Axis axis)
{
    const char *values[] = {cell->os.name, cell->python.name, cell->torch, cell->cuda};

    return axis == AXIS_ARCH ? targets_join(cell->targets, ";") : g_strdup(values[axis]);
}

static const char *added_value(const Cell *cell, const char *key)
{
    return cell->added ? g_hash_table_lookup(cell->added, key) : NULL;
}

/* NULL when the name is no placeholder. */
static char *placeholder(const Cell *cell, const char *name, const char *commit,
                         const char *revision)
{
    if (!g_strv_contains(cell_placeholders, name)) {
        return g_strdup(added_value(cell, name));
    }
    if (g_str_equal(name, "cuda_number")) {
        return g_string_free(append_without_dots(g_string_new(""), cell->cuda), FALSE);
    }
    if (g_str_equal(name, "cuda_major")) {
        return g_strndup(cell->cuda, strcspn(cell->cuda, "."));
    }
    if (g_str_equal(name, "arch_numbers")) {
        return arch_numbers(cell);
    }
    if (g_str_equal(name, "arch_cmake")) {
        return targets_for_cmake(cell->targets);
    }
    if (g_str_equal(name, "arch_gencode")) {
        return targets_for_nvcc(cell->targets);
    }
    if (g_str_equal(name, "arch_label")) {
        return targets_label(cell->targets);
    }
    if (g_str_equal(name, "commit")) {
        return g_strdup(commit ? commit : "");
    }
    if (g_str_equal(name, "revision")) {
        return g_strdup(revision);
    }
    char *value = axis_value(cell, g_str_equal(name, "arch_list") ? AXIS_ARCH : axis_named(name));
    return value ? value : g_strdup("");
}

static char *expand(const Cell *cell, const char *text, const char *commit, const char *revision)
{
    GString *result = g_string_new("");

    while (*text) {
        size_t length = *text == '{' ? strcspn(text + 1, "{}") : 0;
        g_autofree char *name =
            length && text[length + 1] == '}' ? g_strndup(text + 1, length) : NULL;
        g_autofree char *value = name ? placeholder(cell, name, commit, revision) : NULL;
        if (value) {
            g_string_append(result, value);
            text += length + 2;
        } else {
            g_string_append_c(result, *text++);
        }
    }
    return g_string_free(result, FALSE);
}

char *cell_expand(const Cell *cell, const char *text, const char *commit)
{
    return expand(cell, text, commit, NULL);
}

/* PEP 440's form of a local version, so that the file name is the one that installers expect. */
static char *normalise_label(const char *text)
{
    GString *label = g_string_new("");

    while (*text) {
        size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
        size_t zeros = length && strspn(text, G_CSET_DIGITS) == length
                           ? MIN(strspn(text, "0"), length - 1)
                           : 0;
        if (length) {
            g_string_append(label, label->len ? "." : "");
            g_string_append_len(label, text + zeros, (gssize)(length - zeros));
        }
        text += MAX(length, 1);
    }
    return g_string_free(g_string_ascii_down(label), FALSE);
}

char *cell_label(const Cell *cell, const Recipe *recipe, const char *revision, const char *commit)
{
    /* A segment of its own, so that installers still order labels by torch's number. */
    g_autofree char *series = cell->builder ? version_series(cell->builder->torch) : NULL;
    g_autofree char *or_later = g_strconcat(series, ".andhigher", NULL);
    Cell shown = *cell_builder(cell);
    g_autofree char *usual =
        g_strconcat("cu{cuda_number}", cell->torch ? ".torch{torch}" : "",
                    cell->arch_in_label ? ".{arch_label}" : "", ".{revision}", NULL);

    shown.torch = or_later ?: shown.torch;
    g_autofree char *text = expand(&shown, recipe->label ? recipe->label : usual, commit, revision);
    return normalise_label(text);
}

bool cell_matches(const Cell *cell, GHashTable *when)
{
    GHashTableIter pairs;
    void *key;
    void *condition;

    if (!when) {
        return true;
    }
    g_hash_table_iter_init(&pairs, when);
    while (g_hash_table_iter_next(&pairs, &key, &condition)) {
        Axis axis = axis_named(key);
        g_autofree char *value =
            axis == AXIS_COUNT ? g_strdup(added_value(cell, key)) : axis_value(cell, axis);
        if (!condition_holds(axis, condition,
                             value                ? value
                             : axis == AXIS_TORCH ? TORCH_NONE
                                                  : "")) {
            return false;
        }
    }
    return true;
}
