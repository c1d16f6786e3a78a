#include "toolchain/toolkit.h"

#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "os/fs.h"
#include "os/process.h"
#include "os/traits.h"
#include "toolchain/memo.h"

void toolkit_free(Toolkit *toolkit)
{
    g_free(toolkit->home);
    g_free(toolkit->nvcc);
    g_free(toolkit->version);
    g_free(toolkit);
}

static bool holds(const char *home, const char *relative)
{
    g_autofree char *path = g_build_filename(home, relative, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static const char *first_absent(const char *home, const char *const *files)
{
    while (*files && holds(home, *files)) {
        files++;
    }
    return *files;
}

const char *toolkit_lack(const char *home, const Cell *cell)
{
    const char *cudart = holds(home, "lib/libcudart.so") ? NULL : "lib64/libcudart.so";
    const char *const *for_linux = ARGV("bin/nvcc", "nvvm/bin/cicc", cudart);
    const char *const *for_windows =
        ARGV("bin/nvcc.exe", "nvvm/bin/cicc.exe", "lib/x64/cudart.lib");
    const char *const *headers = ARGV("include/cuda_runtime.h", "include/crt/host_config.h",
                                      /* torch's headers include these. */
                                      cell->torch ? "include/cublas_v2.h" : NULL,
                                      "include/cusparse.h", "include/cusolverDn.h");
    const char *lack = first_absent(home, cell->os.windows ? for_windows : for_linux);

    return lack ? lack : first_absent(home, headers);
}

Toolkit *toolkit_open(const Provisioner *provisioner, const char *home, const Cell *cell,
                      GError **error)
{
    g_autoptr(Toolkit) toolkit = g_new0(Toolkit, 1);
    g_autofree char *nvcc = g_strconcat(home, "/bin/nvcc", os_program_suffix(), NULL);
    const char *lack = toolkit_lack(home, cell);

    if (lack) {
        error_set(error, STATUS_FAILED, "the CUDA toolkit in %s has no %s", home, lack);
        return NULL;
    }
    toolkit->home = os_real_path(home);
    toolkit->nvcc = os_real_path(nvcc);
    g_autofree char *banner =
        memo_run(provisioner->cache, ARGV(toolkit->nvcc, "--version"), provisioner->job, error);
    if (!banner) {
        return NULL;
    }
    toolkit->version = text_match("release [\\d.]+, V(\\d+\\.\\d+\\.\\d+)", banner);
    g_autofree char *series = toolkit->version ? version_series(toolkit->version) : NULL;
    if (g_strcmp0(series, cell->cuda) != 0) {
        error_set(error, STATUS_FAILED, "the CUDA toolkit in %s is %s, not %s", home,
                  series ? series : "of no known version", cell->cuda);
        return NULL;
    }
    return g_steal_pointer(&toolkit);
}

/* NVIDIA's installer for Windows keeps versions side by side, and names each in a variable. */
static void add_windows_homes(GPtrArray *homes, const Cell *cell)
{
    g_autofree char *variable = g_strconcat("CUDA_PATH_V", cell->cuda, NULL);
    const char *programs = g_getenv("ProgramFiles");

    words_add(homes, g_getenv(g_strdelimit(variable, ".", '_')));
    if (programs) {
        g_ptr_array_add(homes, g_strdup_printf("%s/NVIDIA GPU Computing Toolkit/CUDA/v%s", programs,
                                               cell->cuda));
    }
}

/* Some are NULL. */
static GPtrArray *installed_homes(const Provisioner *provisioner, const Cell *cell)
{
    GPtrArray *homes = words_new();
    g_auto(GStrv) usual = downloads_list(provisioner->downloads, "cuda", "installed");
    g_autofree char *on_path = os_program_find("nvcc", NULL);
    g_autofree char *nvcc = on_path ? os_real_path(on_path) : NULL;

    words_add(homes, g_getenv("CUDA_HOME"));
    words_add(homes, g_getenv("CUDA_PATH"));
    g_ptr_array_add(homes, nvcc ? path_absolute("../..", nvcc) : NULL);
    if (cell->os.windows) {
        add_windows_homes(homes, cell);
    }
    for (char **home = usual; *home; home++) {
        g_ptr_array_add(homes, cell_expand(cell, *home, ""));
    }
    return homes;
}

Toolkit *toolkit_find_installed(const Provisioner *provisioner, const Cell *cell)
{
    g_autoptr(GPtrArray) homes = installed_homes(provisioner, cell);
    Toolkit *toolkit = NULL;

    for (guint i = 0; !toolkit && i < homes->len; i++) {
        const char *home = homes->pdata[i];
        g_autoptr(GError) reason = NULL;
        if (home && g_file_test(home, G_FILE_TEST_IS_DIR)) {
            toolkit = toolkit_open(provisioner, home, cell, &reason);
        }
        if (reason) {
            job_log(provisioner->job, "skipping: %s", reason->message);
        }
    }
    return toolkit;
}

static char *supported_targets(const char *help)
{
    g_autoptr(GRegex) regex = g_regex_new("'sm_(\\d+[af]?)'", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *list = g_string_new(" ");

    for (g_regex_match(regex, help, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        g_autofree char *word = g_strconcat(" ", number, " ", NULL);
        if (!strstr(list->str, word)) {
            g_string_append(list, word + 1);
        }
    }
    return g_string_free(list, FALSE);
}

bool toolkit_supports(const char *help, const char *version, const Targets *targets, GError **error)
{
    g_autofree char *supported = supported_targets(help);

    for (guint i = 0; i < targets->len; i++) {
        g_autofree char *number = arch_number(targets_at(targets, i));
        g_autofree char *word = g_strconcat(" ", number, " ", NULL);
        if (!strstr(supported, word)) {
            return fail(error, STATUS_FAILED, "nvcc %s cannot target sm_%s; it offers %s", version,
                        number, g_strstrip(supported));
        }
    }
    return true;
}
