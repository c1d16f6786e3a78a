#include "toolchain/cuda.h"

#include "base/files.h"
#include "base/http.h"
#include "base/text.h"
#include "os/fs.h"
#include "toolchain/conda.h"
#include "toolchain/memo.h"
#include "toolchain/redistrib.h"

typedef struct {
    const Cell *cell;
    const char *label; /* of NVIDIA's archives */
} Order;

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

/* The first file that the cell needs and the toolkit lacks, or NULL. */
static const char *first_lack(const char *home, const Cell *cell)
{
    const char *const *files = ARGV(
        "bin/nvcc", "nvvm/bin/cicc", "include/cuda_runtime.h", "include/crt/host_config.h",
        /* torch's headers include these. */
        cell->torch ? "include/cublas_v2.h" : NULL, "include/cusparse.h", "include/cusolverDn.h");

    for (; *files; files++) {
        if (!holds(home, *files)) {
            return *files;
        }
    }
    return holds(home, "lib64/libcudart.so") || holds(home, "lib/libcudart.so")
               ? NULL
               : "lib64/libcudart.so";
}

static Toolkit *toolkit_open(const Supply *supply, const char *home, const Cell *cell,
                             GError **error)
{
    g_autoptr(Toolkit) toolkit = g_new0(Toolkit, 1);
    g_autofree char *nvcc = g_build_filename(home, "bin", "nvcc", NULL);
    const char *lack = first_lack(home, cell);

    if (lack) {
        error_set(error, STATUS_FAILED, "the CUDA toolkit in %s has no %s", home, lack);
        return NULL;
    }
    toolkit->home = os_real_path(home);
    toolkit->nvcc = os_real_path(nvcc);
    g_autofree char *banner =
        memo_run(supply->cache, ARGV(toolkit->nvcc, "--version"), supply->job, error);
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

static GPtrArray *installed_homes(const Supply *supply, const Cell *cell)
{
    GPtrArray *homes = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) usual = downloads_list(supply->downloads, "cuda", "installed");
    g_autofree char *on_path = g_find_program_in_path("nvcc");
    g_autofree char *nvcc = on_path ? os_real_path(on_path) : NULL;

    g_ptr_array_add(homes, g_strdup(g_getenv("CUDA_HOME")));
    g_ptr_array_add(homes, g_strdup(g_getenv("CUDA_PATH")));
    g_ptr_array_add(homes, nvcc ? g_canonicalize_filename("../..", nvcc) : NULL);
    for (char **home = usual; *home; home++) {
        g_ptr_array_add(homes, cell_expand(cell, *home, ""));
    }
    return homes;
}

static Toolkit *find_installed(const Supply *supply, const Cell *cell)
{
    g_autoptr(GPtrArray) homes = installed_homes(supply, cell);
    Toolkit *toolkit = NULL;

    for (guint i = 0; !toolkit && i < homes->len; i++) {
        const char *home = homes->pdata[i];
        g_autoptr(GError) reason = NULL;
        if (home && g_file_test(home, G_FILE_TEST_IS_DIR)) {
            toolkit = toolkit_open(supply, home, cell, &reason);
        }
        if (reason) {
            job_log(supply->job, "passing over: %s", reason->message);
        }
    }
    return toolkit;
}

/* Makes <home>/<name> lead to <target>, entry by entry where it is a folder already. */
static bool link_into(const char *home, const char *name, const char *target, GError **error)
{
    g_autofree char *path = g_build_filename(home, name, NULL);
    g_autofree char *folder = g_build_filename(home, target, NULL);

    if (!holds(home, name)) {
        return os_link(target, path, error);
    }
    g_auto(GStrv) entries = folder_list(folder);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *link = g_build_filename(path, *entry, NULL);
        g_autofree char *leads_to = g_build_filename("..", target, *entry, NULL);
        if (!holds(path, *entry) && !os_link(leads_to, link, error)) {
            return false;
        }
    }
    return true;
}

/* A build that passes -L$CUDA_HOME/lib must not link conda's newest libstdc++. */
static void remove_compiler_libraries(const char *home)
{
    for (const char *const *name = ARGV("libstdc++.so", "libgcc_s.so", "libgomp.so"); *name;
         name++) {
        g_autofree char *path = g_build_filename(home, "lib", *name, NULL);
        path_remove(path);
    }
}

/* conda-forge keeps headers and libraries under targets/ alone. */
static bool fetch_from_conda(const Supply *supply, const char *home, const Cell *cell,
                             GError **error)
{
    g_auto(GStrv) packages = downloads_list(supply->downloads, "cuda", "conda");
    g_autofree char *pin = g_strconcat("cuda-version=", cell->cuda, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *target = g_str_has_suffix(cell->os, "aarch64") ? "sbsa-linux" : "x86_64-linux";
    g_autofree char *include = g_build_filename("targets", target, "include", NULL);
    g_autofree char *lib = g_build_filename("targets", target, "lib", NULL);

    g_strv_builder_add(builder, pin);
    g_strv_builder_addv(builder, (const char **)packages);
    g_auto(GStrv) specs = g_strv_builder_end(builder);
    if (!conda_create(supply, home, (const char *const *)specs, error)) {
        return false;
    }
    remove_compiler_libraries(home);
    return link_into(home, "include", include, error) && link_into(home, "lib64", lib, error);
}

static bool fetch(const Supply *supply, const char *home, const Order *order, GError **error)
{
    g_autofree char *what = g_strconcat("the toolkit for CUDA ", order->cell->cuda, NULL);
    g_autoptr(GError) first = NULL;

    if (!supply_may_fetch(supply, what, 0, error)) {
        return false;
    }
    g_autoptr(json_t) manifest = redistrib_manifest(supply, order->label, &first);
    if (manifest) {
        job_say(supply->job, "fetching CUDA %s from NVIDIA's archives", order->label);
        if (redistrib_install(supply, manifest, order->cell->os, home, &first)) {
            return true;
        }
        /* A wrong checksum or a full disk is for the user to see, not to be worked round. */
        if (!http_unreachable(first)) {
            g_propagate_error(error, g_steal_pointer(&first));
            return false;
        }
        path_remove(home);
    }
    if (!job_continues(supply->job, error) ||
        !supply_may_fetch(supply, what, downloads_disk(supply->downloads, "cuda"), error)) {
        return false;
    }
    job_say(supply->job, "fetching CUDA %s from conda-forge, since NVIDIA's archives failed: %s",
            order->cell->cuda, first->message);
    if (!fetch_from_conda(supply, home, order->cell, error)) {
        g_prefix_error(error, "cannot provide %s: %s\nand from conda-forge: ", what,
                       first->message);
        return false;
    }
    return true;
}

static bool make_toolkit(const Supply *supply, const char *home, const void *data, GError **error)
{
    const Order *order = data;

    if (!fetch(supply, home, order, error)) {
        return false;
    }
    g_autoptr(Toolkit) toolkit = toolkit_open(supply, home, order->cell, error);
    return toolkit != NULL;
}

/* Other components make another toolkit. */
static char *cached_home(const Supply *supply, const Cell *cell)
{
    g_autoptr(Hasher) hasher = hasher_new();

    for (const char *const *key = ARGV("components", "unwanted", "conda"); *key; key++) {
        g_autofree char *value = downloads_text(supply->downloads, "cuda", *key);
        hasher_add_text(hasher, value);
    }
    Digest digest = hasher_finish(hasher);
    g_autofree char *name = g_strdup_printf("cuda-%s-%.10s", cell->cuda, digest.hex);
    return g_build_filename(supply->cache, "toolkits", name, NULL);
}

Toolkit *toolkit_provide(const Supply *supply, const Compat *compat, const Cell *cell,
                         GError **error)
{
    Toolkit *installed = find_installed(supply, cell);

    if (installed) {
        return installed;
    }
    const CudaRelease *release = compat_cuda(compat, cell->cuda);
    g_autofree char *first_label = g_strconcat(cell->cuda, ".0", NULL);
    Order order = {cell, release && release->redistrib ? release->redistrib : first_label};
    g_autofree char *home = cached_home(supply, cell);
    return job_continues(supply->job, error) &&
                   supply_folder(supply, home, make_toolkit, &order, error)
               ? toolkit_open(supply, home, cell, error)
               : NULL;
}

static char *offered_targets(const char *help)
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

bool toolkit_offers(const char *help, const char *version, char *const *arch, GError **error)
{
    g_autofree char *offered = offered_targets(help);

    for (; *arch; arch++) {
        Arch target = {0};
        arch_parse(*arch, &target);
        g_autofree char *number = arch_number(target);
        g_autofree char *word = g_strconcat(" ", number, " ", NULL);
        if (!strstr(offered, word)) {
            return fail(error, STATUS_FAILED, "nvcc %s cannot target sm_%s; it offers %s", version,
                        number, g_strstrip(offered));
        }
    }
    return true;
}
