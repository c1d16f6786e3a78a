#include "shim/python_names.h"

#include "io/files.h"
#include "shim/build_folder.h"
#include "shim/options.h"
#include "shim/runner.h"
#include "shim/source_text.h"
#include "shim/step_folder.h"

#define PYTHON_HEADER TORCH_API_FOLDER "/torch/python.h"
#define OPERATORS_FOLDER "torch/include/ATen/ops/"

struct PythonNames {
    const ShimConfig *config;
    GHashTable *macros;
    GHashTable *headers; /* that torch/extension.h reads, either way */
    GString *inputs;
};

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* `rest` follows the word. */
static bool looks_like_pythons(const char *word, const char *rest)
{
    for (const char *const *start =
             ARGV("Py_", "_Py", "PY_", "PyObject", "PYBIND11", "pybind11", "THPVariable");
         *start; start++) {
        if (g_str_has_prefix(word, *start)) {
            return true;
        }
    }
    return (g_str_has_prefix(word, "Py") && g_ascii_isupper(word[2]) && strchr(word, '_')) ||
           (g_str_equal(word, "py") && g_str_has_prefix(rest, "::")) ||
           (g_ascii_strcasecmp(word, "python") == 0 &&
            (g_str_has_prefix(rest, "::") || g_str_has_prefix(rest, ".h")));
}

/* The file's first word that is among the macros, which may be NULL, or that is Python's by its
 * look in a file of the project's own. */
static char *find_name(const ShimConfig *config, const char *file, GHashTable *macros)
{
    g_autofree char *text = source_text_read(config, file);
    g_autoptr(GString) word = g_string_new(NULL);
    bool own = build_folder_holds(file);
    size_t length;

    for (const char *at = text; (length = source_text_next_word(&at)) > 0; at += length) {
        g_string_append_len(g_string_truncate(word, 0), at, (gssize)length);
        if ((macros && g_hash_table_contains(macros, word->str)) ||
            (own && strchr("_PpT", *at) && looks_like_pythons(word->str, at + length))) {
            return g_strdup(word->str);
        }
    }
    return NULL;
}

bool python_names_reached(const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        if (g_str_has_suffix(files->pdata[i], "/Python.h") ||
            g_str_has_suffix(files->pdata[i], "/pyconfig.h")) {
            return true;
        }
    }
    return false;
}

bool python_names_replaced(const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        if (path_below(files->pdata[i], PYTHON_FREE_FOLDER)) {
            return true;
        }
    }
    return false;
}

bool python_names_promise(const ShimConfig *config, const GPtrArray *files)
{
    bool promising = words_contain(files, "torch/include/torch/extension.h");

    for (guint i = 0; promising && i < files->len; i++) {
        g_autofree char *name =
            build_folder_holds(files->pdata[i]) ? find_name(config, files->pdata[i], NULL) : NULL;
        promising = !name;
    }
    return promising;
}

/* The host compiler's list of the macros that torch/extension.h leaves defined. */
static Steps *steps_of_macros(const ShimConfig *config, const Call *call)
{
    Steps *steps = steps_new();
    Step *step = step_new("macros", true);
    g_autoptr(GPtrArray) arguments = words_new();

    words_add_all(step->argv, (char *[]){(char *)config->cxx, "-I", (PYTHON_FREE_BLANKS), NULL});
    words_extend(arguments, call->arguments);
    for (char **word = words_vector(arguments); *word;) {
        Option option = (call->nvcc ? option_of_nvcc : option_of_host)(word);
        if (option_is_preprocessors(&option)) {
            words_add_all(step->argv, (char *[]){(char *)option.name, (char *)option.value, NULL});
        } else if (g_str_has_prefix(option.name, "-std")) {
            g_ptr_array_add(step->argv, g_strconcat(option.name, option.value ? "=" : NULL,
                                                    option.value, NULL));
        }
        word += option.length;
    }
    words_add_all(step->argv, (char *[]){"-E", "-dM", "-w", (PYTHON_FREE_FOLDER "/extension.cpp"),
                                         "-o", STEPS_OBJECT, NULL});
    words_add(step->outputs, STEPS_OBJECT);
    g_ptr_array_add(steps->list, step);
    return steps;
}

/* Leaves in `lines` those that only one of two calls gives. */
static bool toggle_macros(PythonNames *names, const ShimClient *client, GHashTable *lines,
                          GError **error)
{
    g_autoptr(Scratch) step_folder = step_folder_make(client->config, error);
    g_autoptr(Steps) steps = steps_of_macros(client->config, client->call);
    g_auto(Outcome) outcome = {.result = result_new()};

    if (!step_folder) {
        return false;
    }
    runner_run(client, steps, step_folder, &(Course){.trial = true}, &outcome);
    g_autofree char *path = g_build_filename(step_folder, STEPS_OBJECT, NULL);
    bool sure = outcome.code == 0 && outcome.exact && !outcome.obstacle;
    g_autofree char *text = sure ? file_read(path, NULL) : NULL;
    for (const char *line = text; line && *line;) {
        size_t length = strcspn(line, "\n");
        g_autofree char *definition = g_strndup(line, length);
        if (!g_hash_table_remove(lines, definition)) {
            g_hash_table_add(lines, g_steal_pointer(&definition));
        }
        line += length + (line[length] == '\n');
    }
    inputs_merge(names->inputs, outcome.result.inputs->str);
    return text != NULL;
}

static void take_names(PythonNames *names, GHashTable *lines)
{
    g_autoptr(GPtrArray) files = inputs_files(names->inputs->str);
    GHashTableIter iterator;
    void *line;

    for (guint i = 0; i < files->len; i++) {
        g_hash_table_add(names->headers, g_strdup(files->pdata[i]));
    }
    g_hash_table_iter_init(&iterator, lines);
    while (g_hash_table_iter_next(&iterator, &line, NULL)) {
        const char *at = (char *)line + strcspn(line, " ");
        size_t length = source_text_next_word(&at);
        /* These ask the C library for functions, which it has declared before Python's headers
         * are read. nvcc's own headers, read earlier still, test one. */
        if (!g_str_has_prefix(at, "__STDC_WANT_")) {
            g_hash_table_add(names->macros, g_strndup(at, length));
        }
    }
}

PythonNames *python_names_find(const ShimClient *written, const ShimClient *python_free,
                               GError **error)
{
    PythonNames fields = {written->config, set_new(), set_new(), g_string_new(NULL)};
    PythonNames *names = g_memdup2(&fields, sizeof fields);
    g_autoptr(GHashTable) lines = set_new();
    bool sure = toggle_macros(names, written, lines, error) &&
                toggle_macros(names, python_free, lines, error);

    take_names(names, lines);
    /* The stand-in must not hide a torch/python.h of the project's own. */
    if (!sure || !g_hash_table_contains(names->headers, PYTHON_HEADER)) {
        python_names_free(names);
        return NULL;
    }
    return names;
}

void python_names_free(PythonNames *names)
{
    g_hash_table_unref(names->macros);
    g_hash_table_unref(names->headers);
    g_string_free(names->inputs, TRUE);
    g_free(names);
}

const char *python_names_inputs(const PythonNames *names)
{
    return names->inputs->str;
}

char *python_names_objection(const PythonNames *names, const GPtrArray *files)
{
    if (!python_names_replaced(files)) {
        return NULL;
    }
    if (python_names_reached(files)) {
        return g_strdup("it includes them by another way too");
    }
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        bool passed_over =
            g_str_has_prefix(file, PYTHON_FREE_FOLDER) ||
            g_str_has_prefix(file, OPERATORS_FOLDER) ||
            (!build_folder_holds(file) && g_hash_table_contains(names->headers, file));
        g_autofree char *name = passed_over ? NULL : find_name(names->config, file, names->macros);
        if (name) {
            return g_strdup_printf("%s names %s", file, name);
        }
    }
    return NULL;
}
