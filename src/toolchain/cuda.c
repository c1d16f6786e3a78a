#include "toolchain/cuda.h"

#include "base/files.h"
#include "base/http.h"
#include "os/traits.h"
#include "toolchain/conda_toolkit.h"
#include "toolchain/redistrib.h"

typedef struct {
    const Cell *cell;
    const char *label; /* of NVIDIA's archives */
} Order;

/* `reason` is why NVIDIA's archives did not serve. */
static bool fetch_from_conda(const Supply *supply, const char *home, const Cell *cell,
                             const char *what, const GError *reason, GError **error)
{
    if (os_is_windows()) {
        return fail(error, STATUS_FAILED, "%s is not installed, and fetching it failed: %s", what,
                    reason->message);
    }
    if (!supply_may_fetch(supply, what, downloads_disk(supply->downloads, "cuda"), error)) {
        return false;
    }
    job_say(supply->job, "fetching CUDA %s from conda-forge, since NVIDIA's archives failed: %s",
            cell->cuda, reason->message);
    if (!conda_toolkit_install(supply, cell, home, error)) {
        g_prefix_error(error, "cannot provide %s: %s\nand from conda-forge: ", what,
                       reason->message);
        return false;
    }
    return true;
}

static bool fetch(const Supply *supply, const char *home, const Order *order, GError **error)
{
    g_autofree char *what = g_strconcat("the toolkit for CUDA ", order->cell->cuda, NULL);
    g_autoptr(GError) reason = NULL;

    if (!supply_may_fetch(supply, what, 0, error)) {
        return false;
    }
    g_autoptr(json_t) manifest = redistrib_manifest(supply, order->label, &reason);
    if (manifest) {
        job_say(supply->job, "fetching CUDA %s from NVIDIA's archives", order->label);
        if (redistrib_install(supply, manifest, order->cell->os, home, &reason)) {
            return true;
        }
        /* A wrong checksum or a full disk is for the user to see, not to be worked round. */
        if (!http_unreachable(reason)) {
            g_propagate_error(error, g_steal_pointer(&reason));
            return false;
        }
        path_remove(home);
    }
    return job_continues(supply->job, error) &&
           fetch_from_conda(supply, home, order->cell, what, reason, error);
}

static bool make_toolkit(const Supply *supply, const char *home, const void *data, GError **error)
{
    const Order *order = data;

    if (!fetch(supply, home, order, error)) {
        return false;
    }
    redistrib_discard_downloads(home);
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
    if (!job_continues(supply->job, error) ||
        !supply_folder(supply, home, make_toolkit, &order, error)) {
        return NULL;
    }
    const char *lack = toolkit_lack(home, cell);
    if (lack) {
        error_set(error, STATUS_FAILED,
                  "the provided CUDA toolkit has no %s; remove %s to have it fetched again", lack,
                  home);
        return NULL;
    }
    return toolkit_open(supply, home, cell, error);
}
