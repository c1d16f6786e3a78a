#include "toolchain/python.h"

#include "base/asset.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "io/files.h"
#include "os/traits.h"
#include "toolchain/conda.h"
#include "toolchain/uv.h"

enum {
    ANSWER_SECONDS = 600
};

char *python_in(const char *prefix)
{
    if (!os_is_windows()) {
        return g_build_filename(prefix, "bin", "python", NULL);
    }
    g_autofree char *at_top = g_build_filename(prefix, "python.exe", NULL);
    return file_size(at_top) >= 0 ? g_steal_pointer(&at_top)
                                  : g_build_filename(prefix, "Scripts", "python.exe", NULL);
}

char *python_lack(const char *include, const char *import_library)
{
    g_autofree char *header = g_build_filename(include, "Python.h", NULL);

    if (file_size(header) < 0) {
        return g_steal_pointer(&header);
    }
    return import_library && file_size(import_library) < 0 ? g_strdup(import_library) : NULL;
}

json_t *python_ask(const char *python, const char *const *arguments, const Job *job, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *output = NULL;

    g_strv_builder_add_many(builder, python, "-IB", "-c", asset_text("toolchain/describe.py"),
                            NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    Command command = {.argv = (const char *const *)argv, .timeout = ANSWER_SECONDS};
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
static char *accept_python(const Provisioner *provisioner, const char *candidate,
                           const char *series)
{
    if (!g_file_test(candidate, G_FILE_TEST_IS_EXECUTABLE)) {
        return NULL;
    }
    g_autoptr(json_t) facts = python_ask(candidate, ARGV("interpreter"), provisioner->job, NULL);
    if (g_strcmp0(json_text(facts, "series"), series) != 0) {
        return NULL;
    }
    g_autofree char *lack =
        python_lack(json_text(facts, "include"), json_text(facts, "import_library"));
    if (lack) {
        job_log(provisioner->job, "skipping %s: it has no %s", candidate, lack);
        return NULL;
    }
    return g_strdup(json_text(facts, "base_executable"));
}

static char *accept_first(const Provisioner *provisioner, const GPtrArray *candidates,
                          const char *series)
{
    char *python = NULL;

    for (guint i = 0; !python && i < candidates->len; i++) {
        python = accept_python(provisioner, candidates->pdata[i], series);
    }
    return python;
}

static void add_installations(GPtrArray *candidates, const char *parent, const char *series)
{
    g_auto(GStrv) names = folder_list(parent);

    for (guint i = g_strv_length(names); i-- > 0;) {
        g_autofree char *prefix = g_build_filename(parent, names[i], NULL);
        g_autofree char *python = python_in(prefix);
        g_ptr_array_add(candidates, g_strconcat(python, os_is_windows() ? "" : series, NULL));
    }
}

/* On PATH, or among pyenv's and uv's installations. */
static bool list_on_linux(const Provisioner *provisioner, const char *series, GPtrArray *candidates,
                          GError **error)
{
    g_auto(GStrv) path = provision_search_path();
    const char *root = g_getenv("PYENV_ROOT");
    g_autofree char *pyenv = root ? g_build_filename(root, "versions", NULL)
                                  : g_build_filename(g_get_home_dir(), ".pyenv/versions", NULL);
    g_autofree char *managed = NULL;

    if (!uv_run(provisioner, ARGV("python", "dir"), &managed, error)) {
        return false;
    }
    for (char **folder = path; *folder; folder++) {
        g_ptr_array_add(candidates, g_strconcat(*folder, "/python", series, NULL));
    }
    add_installations(candidates, pyenv, series);
    add_installations(candidates, g_strchomp(managed), series);
    return true;
}

/* No file name tells the version here, and uv also reads the registry. */
static bool list_on_windows(const Provisioner *provisioner, const char *series,
                            GPtrArray *candidates, GError **error)
{
    g_autofree char *output = NULL;

    if (!uv_run(provisioner,
                ARGV("python", "list", "--only-installed", "--output-format=json", series), &output,
                error)) {
        return false;
    }
    g_autoptr(json_t) found = json_loads(output, 0, NULL);
    for (size_t i = 0; i < json_array_size(found); i++) {
        const char *path = json_text(json_array_get(found, i), "path");
        if (path) {
            /* uv runs in the cache, and shortens what lies below it. */
            g_ptr_array_add(candidates, path_absolute(path, provisioner->cache));
        }
    }
    return true;
}

static bool fetch_with_uv(const Provisioner *provisioner, const char *folder, const char *series,
                          GError **error)
{
    return uv_run(
        provisioner,
        ARGV("python", "install", "--no-bin", "--no-registry", "--install-dir", folder, series),
        NULL, error);
}

static bool fetch_with_conda(const Provisioner *provisioner, const char *folder, const char *series,
                             GError **error)
{
    g_autofree char *prefix = g_build_filename(folder, "conda-forge", NULL);
    g_autofree char *number = version_series(series);
    g_autofree char *spec = g_strconcat("python=", number, NULL);
    const char *flavour = g_str_has_suffix(series, "t")          ? "python-freethreading"
                          : version_compare(number, "3.13") >= 0 ? "python-gil"
                                                                 : NULL;

    return conda_create(provisioner, prefix, ARGV(spec, flavour), error);
}

static bool fetch_python(const Provisioner *provisioner, const char *folder, const void *data,
                         GError **error)
{
    const char *series = data;
    g_autofree char *what = g_strdup_printf("Python %s with its headers", series);
    g_autoptr(GError) first = NULL;

    if (!provision_may_fetch(provisioner, what, downloads_disk(provisioner->downloads, "python"),
                             error)) {
        return false;
    }
    job_say(provisioner->job, "fetching Python %s", series);
    if (fetch_with_uv(provisioner, folder, series, &first)) {
        return true;
    }
    if (!job_continues(provisioner->job, error)) {
        return false;
    }
    if (os_is_windows()) {
        return fail(error, STATUS_FAILED, "cannot provide %s: %s", what, first->message);
    }
    job_say(provisioner->job, "uv cannot fetch Python %s; taking it from conda-forge", series);
    path_remove(folder);
    if (!fetch_with_conda(provisioner, folder, series, error)) {
        g_prefix_error(error, "cannot provide %s: %s\nand from conda-forge: ", what,
                       first->message);
        return false;
    }
    return true;
}

char *python_provide(const Provisioner *provisioner, const char *series, GError **error)
{
    g_autoptr(GPtrArray) installed = words_new();

    if (!(os_is_windows() ? list_on_windows : list_on_linux)(provisioner, series, installed,
                                                             error)) {
        return NULL;
    }
    char *python = accept_first(provisioner, installed, series);
    if (python) {
        return python;
    }
    g_autofree char *folder = g_build_filename(provisioner->cache, "pythons", series, NULL);
    g_autoptr(GPtrArray) fetched = words_new();
    if (!job_continues(provisioner->job, error) ||
        !provision_folder(provisioner, folder, fetch_python, series, error)) {
        return NULL;
    }
    add_installations(fetched, folder, series);
    python = accept_first(provisioner, fetched, series);
    if (!python && job_continues(provisioner->job, error)) {
        error_set(error, STATUS_FAILED, "the Python in %s does not run; remove that folder",
                  folder);
    }
    return python;
}
