#include "toolchain/cuda.h"

#include "base/files.h"
#include "base/http.h"
#include "os/fs.h"
#include "os/traits.h"
#include "toolchain/conda.h"
#include "toolchain/redistrib.h"

typedef struct {
    const Cell *cell;
    const char *label; /* of NVIDIA's archives */
} Order;

/* Makes <home>/<name> lead to <target>, entry by entry where it is a folder already. */
static bool link_into(const char *home, const char *name, const char *target, GError **error)
{
    g_autofree char *path = g_build_filename(home, name, NULL);
    g_autofree char *folder = g_build_filename(home, target, NULL);

    if (file_size(path) < 0) {
        return os_link(target, path, error);
    }
    g_auto(GStrv) entries = folder_list(folder);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *link = g_build_filename(path, *entry, NULL);
        g_autofree char *leads_to = g_build_filename("..", target, *entry, NULL);
        if (file_size(link) < 0 && !os_link(leads_to, link, error)) {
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
    if (os_is_windows()) {
        g_propagate_prefixed_error(error, g_steal_pointer(&first),
                                   "%s is not installed, and fetching it failed: ", what);
        return false;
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

Toolkit *cuda_provide(const Supply *supply, const Compat *compat, const Cell *cell, GError **error)
{
    Toolkit *installed = toolkit_find_installed(supply, cell);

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
