#include "plan/feasibility.h"

#include "base/text.h"
#include "compat/axis.h"
#include "plan/nearest.h"

struct Feasibility {
    const Compat *compat;
    int ptx_from;
    GPtrArray *warnings;
    GHashTable *warned;
    Nearest *nearest;
    const CudaRelease *newest_cuda;
    const TorchRelease *newest_torch;
};

Feasibility *feasibility_new(const Recipe *recipe, GPtrArray *warnings)
{
    const Compat *compat = recipe->compat;
    const GPtrArray *cuda = compat_cuda_releases(compat);
    const GPtrArray *torch = compat_torch_releases(compat);
    Feasibility *feasibility = g_new(Feasibility, 1);

    *feasibility = (Feasibility){.compat = compat,
                                 .ptx_from = recipe->build.ptx_from,
                                 .warnings = warnings,
                                 .warned = g_hash_table_new(g_str_hash, g_str_equal),
                                 .nearest = nearest_new(compat),
                                 .newest_cuda = cuda->pdata[cuda->len - 1],
                                 .newest_torch = torch->pdata[torch->len - 1]};
    return feasibility;
}

void feasibility_free(Feasibility *feasibility)
{
    g_hash_table_unref(feasibility->warned);
    nearest_free(feasibility->nearest);
    g_free(feasibility);
}

/* Takes the text. */
static void warn(Feasibility *feasibility, char *text)
{
    if (g_hash_table_contains(feasibility->warned, text)) {
        g_free(text);
        return;
    }
    g_hash_table_add(feasibility->warned, text);
    g_ptr_array_add(feasibility->warnings, text);
}

static bool is_new_python(const Feasibility *feasibility, const char *python)
{
    for (char **known = feasibility->newest_torch->python; *known; known++) {
        if (version_compare(python, *known) <= 0) {
            return false;
        }
    }
    return true;
}

static bool is_new_torch(const Feasibility *feasibility, const char *torch)
{
    return !compat_torch(feasibility->compat, torch) &&
           version_compare(torch, feasibility->newest_torch->version) > 0;
}

static bool is_new_cuda(const Feasibility *feasibility, const char *cuda)
{
    return version_compare(cuda, feasibility->newest_cuda->version) > 0;
}

static char *describe_sm(const Compat *compat, Arch arch)
{
    g_autofree char *number = arch_number(arch);
    const char *names = compat_gpu_names(compat, arch.sm);

    return names ? g_strdup_printf("sm_%s (%s)", number, names) : g_strconcat("sm_", number, NULL);
}

static char *target_advice(const Compat *compat, const CudaRelease *cuda, Arch arch)
{
    const GPtrArray *releases = compat_cuda_releases(compat);
    const CudaRelease *first = NULL;
    const CudaRelease *last = NULL;

    for (guint i = 0; i < releases->len; i++) {
        if (compat_cuda_targets(releases->pdata[i], arch)) {
            last = releases->pdata[i];
            first = first ? first : last;
        }
    }
    if (!first) {
        return g_strdup("it is unknown to every CUDA in the compatibility data");
    }
    bool too_old = version_compare(cuda->version, first->version) < 0;
    return g_strdup_printf("use CUDA %s or %s", too_old ? first->version : last->version,
                           too_old ? "newer" : "older");
}

static char *cuda_objection(const Feasibility *feasibility, const Cell *cell)
{
    const CudaRelease *cuda = compat_cuda(feasibility->compat, cell->cuda);

    if (!cuda) {
        return is_new_cuda(feasibility, cell->cuda)
                   ? NULL
                   : g_strdup_printf("the compatibility data has no CUDA %s", cell->cuda);
    }
    for (guint i = 0; i < cell->targets->len; i++) {
        Arch arch = targets_at(cell->targets, i);
        if (!compat_cuda_targets(cuda, arch)) {
            g_autofree char *name = describe_sm(feasibility->compat, arch);
            g_autofree char *advice = target_advice(feasibility->compat, cuda, arch);
            return g_strdup_printf("CUDA %s cannot target %s; %s", cell->cuda, name, advice);
        }
    }
    if (feasibility->ptx_from &&
        !compat_cuda_targets(cuda, (Arch){feasibility->ptx_from, 0, false})) {
        g_autoptr(Targets) assembled = targets_assembled(cell->targets, feasibility->ptx_from);
        if (assembled->len > 0) {
            return g_strdup_printf(
                "CUDA %s cannot target sm_%d, which build.ptx-from names; raise that key",
                cell->cuda, feasibility->ptx_from);
        }
    }
    return NULL;
}

static char *variant_objection(const TorchRelease *torch, const Cell *cell)
{
    g_autoptr(GString) shipped = g_string_new("");

    for (guint i = 0; i < torch->variants->len; i++) {
        const TorchVariant *variant = torch->variants->pdata[i];
        if (g_str_equal(variant->os, cell->os.name)) {
            g_string_append_printf(shipped, "%s%s", shipped->len ? ", " : "", variant->cuda);
        }
    }
    return shipped->len
               ? g_strdup_printf("torch %s has no CUDA %s build for %s, only %s", cell->torch,
                                 cell->cuda, cell->os.name, shipped->str)
               : g_strdup_printf("torch %s has no CUDA build for %s", cell->torch, cell->os.name);
}

static char *torch_objection(const Feasibility *feasibility, const Cell *cell)
{
    const TorchRelease *torch = compat_torch(feasibility->compat, cell->torch);
    /* Only the newest release can still gain a Python or a variant that the data has not met. */
    bool open = torch == feasibility->newest_torch;

    if (!torch) {
        return is_new_torch(feasibility, cell->torch)
                   ? NULL
                   : g_strdup_printf("the compatibility data has no torch %s", cell->torch);
    }
    if (!compat_torch_has_python(torch, cell->os.name, cell->python.name) &&
        !(open && is_new_python(feasibility, cell->python.name))) {
        return g_strdup_printf("torch %s has no wheel for Python %s on %s", cell->torch,
                               cell->python.name, cell->os.name);
    }
    if (!compat_torch_variant(torch, cell->os.name, cell->cuda) &&
        !(open && is_new_cuda(feasibility, cell->cuda))) {
        return variant_objection(torch, cell);
    }
    return NULL;
}

static char *find_objection(const Feasibility *feasibility, const Cell *cell)
{
    if (cell->python.free_threaded && cell->python.minor < 13) {
        return g_strdup_printf("there is no Python %s: free threading starts at 3.13t",
                               cell->python.name);
    }
    char *objection = g_str_equal(cell->cuda, CUDA_AUTO) ? NULL : cuda_objection(feasibility, cell);
    return objection || !cell->torch ? objection : torch_objection(feasibility, cell);
}

static char *newer_than_data(const char *what, const char *version)
{
    return g_strdup_printf("%s %s is newer than the compatibility data, so it is tried unchecked",
                           what, version);
}

static void note_doubts(Feasibility *feasibility, const Cell *cell)
{
    const TorchRelease *torch = cell->torch ? compat_torch(feasibility->compat, cell->torch) : NULL;
    const TorchVariant *variant = compat_torch_variant(torch, cell->os.name, cell->cuda);
    Arch lowest = targets_at(cell->targets, 0);

    if (is_new_python(feasibility, cell->python.name)) {
        warn(feasibility, newer_than_data("Python", cell->python.name));
    }
    if (cell->torch && !torch) {
        warn(feasibility, newer_than_data("torch", cell->torch));
    }
    if (is_new_cuda(feasibility, cell->cuda)) {
        warn(feasibility, newer_than_data("CUDA", cell->cuda));
    }
    if (variant && lowest.sm < variant->lowest_sm) {
        g_autofree char *name = describe_sm(feasibility->compat, lowest);
        warn(feasibility, g_strdup_printf("torch %s for CUDA %s does not itself run on %s",
                                          cell->torch, cell->cuda, name));
    }
}

char *feasibility_objection(Feasibility *feasibility, const Cell *cell, bool installed)
{
    if (installed) {
        return compat_cuda(feasibility->compat, cell->cuda) ? cuda_objection(feasibility, cell)
                                                            : NULL;
    }
    g_autofree char *objection = find_objection(feasibility, cell);
    if (!objection) {
        note_doubts(feasibility, cell);
        return NULL;
    }
    g_autofree char *nearest = nearest_describe(feasibility->nearest, cell);
    return nearest ? g_strconcat(objection, " (nearest that works: ", nearest, ")", NULL)
                   : g_steal_pointer(&objection);
}
