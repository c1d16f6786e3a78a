#include "toolchain/python.h"

#include "base/asset.h"
#include "base/files.h"
#include "base/text.h"
#include "toolchain/conda.h"
#include "toolchain/uv.h"

enum {
    ANSWER_SECONDS = 600
};

char *python_in(const char *prefix)
{
    return g_build_filename(prefix, "bin", "python", NULL);
}

json_t *python_ask(const char *python, const char *const *arguments, const Job *job, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *output = NULL;

    g_strv_builder_add_many(builder, python, "-IB", "-c", asset_text("toolchain/describe.py"),
                            NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = supply_environment();
    Command command = {
        .argv = (const char *const *)argv, .environment = environment, .timeout = ANSWER_SECONDS};
    if (!job_run(job, &command, &output, error)) {
        return NULL;
    }
    /* Start-up hooks and imports may print as well. */
    const char *line = strstr(output, "\n{\"answer\"");
    g_autoptr(json_t) reply = line ? json_loads(line, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!reply) {
        error_set(error, STATUS_USAGE, "%s does not answer as a Python interpreter", python);
        return NULL;
    }
    return json_incref(json_object_get(reply, "answer"));
}

/* The interpreter behind a shim or a virtual environment, if it is fit to build for the series. */
static char *accept_python(const Supply *supply, const char *candidate, const char *series)
{
    if (!g_file_test(candidate, G_FILE_TEST_IS_EXECUTABLE)) {
        return NULL;
    }
    g_autoptr(json_t) facts = python_ask(candidate, ARGV("interpreter"), supply->job, NULL);
    if (g_strcmp0(json_text(facts, "series"), series) != 0) {
        return NULL;
    }
    if (!json_is_true(json_object_get(facts, "has_headers"))) {
        job_log(supply->job, "passing over %s: it has no Python.h", candidate);
        return NULL;
    }
    return g_strdup(json_text(facts, "base_executable"));
}

static void add_installations(GPtrArray *folders, const char *parent)
{
    g_auto(GStrv) names = folder_list(parent);

    for (guint i = g_strv_length(names); i-- > 0;) {
        g_ptr_array_add(folders, g_build_filename(parent, names[i], "bin", NULL));
    }
}

static char *find_in(const Supply *supply, const GPtrArray *folders, const char *series)
{
    char *python = NULL;

    for (guint i = 0; !python && i < folders->len; i++) {
        g_autofree char *candidate =
            g_strconcat(folders->pdata[i], G_DIR_SEPARATOR_S "python", series, NULL);
        python = g_path_is_absolute(candidate) ? accept_python(supply, candidate, series) : NULL;
    }
    return python;
}

/* On PATH, or among pyenv's and uv's installations. */
static char *find_installed(const Supply *supply, const char *managed, const char *series)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) path = g_strsplit(g_getenv("PATH") ?: "", G_SEARCHPATH_SEPARATOR_S, -1);
    g_autofree char *usual_pyenv = g_build_filename(g_get_home_dir(), ".pyenv", NULL);
    g_autofree char *pyenv =
        g_build_filename(g_getenv("PYENV_ROOT") ?: usual_pyenv, "versions", NULL);

    for (char **folder = path; *folder; folder++) {
        if (**folder) {
            g_ptr_array_add(folders, g_strdup(*folder));
        }
    }
    add_installations(folders, pyenv);
    add_installations(folders, managed);
    return find_in(supply, folders, series);
}

static bool fetch_with_uv(const Supply *supply, const char *folder, const char *series,
                          GError **error)
{
    return uv_run(
        supply,
        ARGV("python", "install", "--no-bin", "--no-registry", "--install-dir", folder, series),
        NULL, error);
}

static bool fetch_with_conda(const Supply *supply, const char *folder, const char *series,
                             GError **error)
{
    g_autofree char *prefix = g_build_filename(folder, "conda-forge", NULL);
    g_autofree char *number = version_series(series);
    g_autofree char *spec = g_strconcat("python=", number, NULL);
    const char *flavour = g_str_has_suffix(series, "t")          ? "python-freethreading"
                          : version_compare(number, "3.13") >= 0 ? "python-gil"
                                                                 : NULL;

    return conda_create(supply, prefix, ARGV(spec, flavour), error);
}

static bool fetch_python(const Supply *supply, const char *folder, const void *data, GError **error)
{
    const char *series = data;
    g_autofree char *what = g_strdup_printf("Python %s with its headers", series);
    g_autoptr(GError) first = NULL;

    if (!supply_may_fetch(supply, what, downloads_disk(supply->downloads, "python"), error)) {
        return false;
    }
    job_say(supply->job, "fetching Python %s", series);
    if (fetch_with_uv(supply, folder, series, &first)) {
        return true;
    }
    if (!job_continues(supply->job, error)) {
        return false;
    }
    job_say(supply->job, "uv cannot fetch Python %s; taking it from conda-forge", series);
    path_remove(folder);
    if (!fetch_with_conda(supply, folder, series, error)) {
        g_prefix_error(error, "cannot provide %s: %s\nand from conda-forge: ", what,
                       first->message);
        return false;
    }
    return true;
}

char *python_provide(const Supply *supply, const char *series, GError **error)
{
    g_autofree char *managed = NULL;

    if (!uv_run(supply, ARGV("python", "dir"), &managed, error)) {
        return NULL;
    }
    char *python = find_installed(supply, g_strchomp(managed), series);
    if (python) {
        return python;
    }
    g_autofree char *folder = g_build_filename(supply->cache, "pythons", series, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    if (!job_continues(supply->job, error) ||
        !supply_folder(supply, folder, fetch_python, series, error)) {
        return NULL;
    }
    add_installations(folders, folder);
    python = find_in(supply, folders, series);
    if (!python && job_continues(supply->job, error)) {
        error_set(error, STATUS_FAILED, "the Python in %s does not run; remove that folder",
                  folder);
    }
    return python;
}
