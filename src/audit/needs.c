#include "audit/needs.h"

#include "audit/parts.h"
#include "base/json.h"
#include "base/text.h"

static const char *newer(const char *a, const char *b)
{
    return !a || (b && version_compare(b, a) > 0) ? b : a;
}

static const char *older(const char *a, const char *b)
{
    return !a || (b && version_compare(b, a) < 0) ? b : a;
}

/* The first release that is at least this new, else the newest that the data knows. */
static const CudaRelease *release_from(const Compat *compat, int major)
{
    const GPtrArray *releases = compat_cuda_releases(compat);
    g_autofree char *version = g_strdup_printf("%d", major);
    const CudaRelease *release = NULL;

    for (guint i = 0; i < releases->len; i++) {
        release = releases->pdata[i];
        if (version_compare(release->version, version) >= 0) {
            break;
        }
    }
    return release;
}

static const char *sass_driver(const Library *library, const Compat *compat)
{
    int major = library_cuda_major(library);
    const CudaRelease *release = major > 0 ? release_from(compat, major) : NULL;
    const char *driver = NULL;

    if (release) {
        driver =
            library->format == LIBRARY_PE ? release->sass_driver_windows : release->sass_driver;
    }
    return newer(driver, library->device->zstd ? compat_compression_driver(compat, "zstd") : NULL);
}

static const char *jit_driver(const Library *library, const Compat *compat)
{
    int isa = library->device->ptx_isa;
    const CudaRelease *release = compat_cuda_for_ptx(compat, isa);

    return isa > 0 && release ? newer(release->ptx_driver, sass_driver(library, compat)) : NULL;
}

/* The CUDA major version of these libraries; 0 when unknown, and -1 when there are several. */
static int cuda_major(const GPtrArray *libraries)
{
    int found = 0;

    for (guint i = 0; i < libraries->len; i++) {
        int major = library_cuda_major(libraries->pdata[i]);
        if (major > 0) {
            found = found == 0 || found == major ? major : -1;
        }
    }
    return found;
}

/* A wheel with libraries for several CUDAs loads the one that suits the machine. One without
 * kernels still needs a driver for the runtime that it links. */
static void add_cuda(Needs *needs, const Evidence *evidence, const Compat *compat)
{
    g_autoptr(GPtrArray) own = parts_with_own_kernels(evidence->loaded);
    const GPtrArray *libraries = own->len > 0 ? own : evidence->loaded;
    int major = cuda_major(libraries);
    const char *claimed = evidence_cuda(evidence);
    const char *(*choose)(const char *, const char *) = major < 0 ? older : newer;
    const char *driver = NULL;
    const char *jit = NULL;

    for (guint i = 0; i < libraries->len; i++) {
        driver = choose(driver, sass_driver(libraries->pdata[i], compat));
        jit = choose(jit, jit_driver(libraries->pdata[i], compat));
    }
    bool untrue = major > 0 && (!claimed || g_ascii_strtoll(claimed, NULL, 10) != major);
    needs->cuda = untrue ? g_strdup_printf("%d", major) : text_one_line(claimed);
    needs->driver = g_strdup(driver);
    needs->jit_driver = g_strdup(jit);
}

static bool uses_stable_abi_alone(const Evidence *evidence)
{
    for (guint i = 0; i < evidence->loaded->len; i++) {
        const GPtrArray *imports = ((const Library *)evidence->loaded->pdata[i])->torch_imports;
        for (guint j = 0; j < imports->len; j++) {
            if (!symbol_is_stable_torch(imports->pdata[j])) {
                return false;
            }
        }
    }
    return evidence_calls_torch(evidence);
}

static CxxAbi needed_abi(const Evidence *evidence)
{
    bool calls_torch = evidence_calls_torch(evidence);

    for (guint i = 0; calls_torch && i < evidence->loaded->len; i++) {
        const char *symbol;
        CxxAbi abi = library_cxx_abi(evidence->loaded->pdata[i], &symbol);
        if (abi != CXX_ABI_UNKNOWN) {
            return abi;
        }
    }
    return CXX_ABI_UNKNOWN;
}

static void add_torch(Needs *needs, const Evidence *evidence)
{
    const char *specifier = evidence->torch_specifier;
    g_autofree char *pinned = specifier ? text_match("^==+ *(\\d+\\.\\d+)", specifier) : NULL;
    const char *torch = evidence_torch(evidence) ? evidence_torch(evidence) : pinned;

    needs->torch = torch ? version_series(torch) : NULL;
    needs->torch_or_later =
        torch && !pinned &&
        (evidence_claims_stable_abi(evidence) || uses_stable_abi_alone(evidence));
    needs->torch_requirement =
        text_one_line(!specifier && evidence_calls_torch(evidence) ? "" : specifier);
    needs->cxx_abi = needed_abi(evidence);
}

static const char *glibc_before(const Evidence *evidence)
{
    for (guint i = 0; i < evidence->loaded->len; i++) {
        const Library *library = evidence->loaded->pdata[i];
        if (library->executable_stack && !library->program && library_is_extension(library)) {
            return GLIBC_WITHOUT_EXECUTABLE_STACK;
        }
    }
    return NULL;
}

Needs *needs_derive(const Evidence *evidence, const Compat *compat)
{
    g_autofree char *tagged = wheel_name_glibc(evidence->name);
    Needs *needs = g_new0(Needs, 1);

    needs->os = g_strdup(evidence->os);
    needs->python = wheel_name_describe_python(evidence->name);
    needs->glibc = g_strdup(newer(tagged, manylinux_floor(evidence->loaded, "GLIBC")));
    needs->glibcxx = g_strdup(manylinux_floor(evidence->loaded, "GLIBCXX"));
    needs->targets = parts_own_targets(evidence->loaded);
    needs->glibc_before = g_strdup(glibc_before(evidence));
    add_torch(needs, evidence);
    add_cuda(needs, evidence, compat);
    return needs;
}

static const JsonText texts[] = {
    JSON_TEXT(Needs, os),
    JSON_TEXT(Needs, python),
    JSON_TEXT(Needs, glibc),
    JSON_TEXT(Needs, glibcxx),
    JSON_TEXT(Needs, torch),
    JSON_TEXT(Needs, torch_requirement),
    JSON_TEXT(Needs, cuda),
    JSON_TEXT(Needs, driver),
    JSON_TEXT(Needs, jit_driver),
    JSON_OPTIONAL_TEXT(Needs, glibc_before),
    {0},
};

void needs_free(Needs *needs)
{
    json_texts_free(texts, needs);
    g_array_unref(needs->targets);
    g_free(needs);
}

GpuFit needs_gpu_fit(const Needs *needs, int sm)
{
    return needs->targets->len ? targets_fit(needs->targets, sm) : GPU_FIT_NATIVE;
}

json_t *needs_to_json(const Needs *needs)
{
    json_t *object = json_texts_save(texts, needs);

    json_object_set_new(object, "torch_or_later", json_boolean(needs->torch_or_later));
    json_object_set_new(object, "cxx11_abi", cxx_abi_to_json(needs->cxx_abi));
    targets_to_json(needs->targets, object);
    return object;
}

Needs *needs_from_json(const json_t *object)
{
    Needs *needs = g_new0(Needs, 1);

    json_texts_load(texts, object, needs);
    needs->torch_or_later = json_flag(object, "torch_or_later");
    needs->cxx_abi = cxx_abi_from_json(json_object_get(object, "cxx11_abi"));
    needs->targets = targets_from_json(object);
    return needs;
}

static bool every_unit_runs_on(const Library *library, int sm)
{
    for (guint i = 0; i < library->device->units->len; i++) {
        const Units *units = library->device->units->pdata[i];
        g_autoptr(Targets) held = device_code_loadable(library->device, units->targets);
        if (units->kind == UNIT_CODE && targets_fit(held, sm) == GPU_FIT_NONE) {
            return false;
        }
    }
    return true;
}

static void served_gpu_clear(void *gpu)
{
    g_free(((ServedGpu *)gpu)->names);
}

GArray *needs_served_gpus(const Evidence *evidence, const Compat *compat)
{
    g_autoptr(Targets) targets = parts_own_targets(evidence->loaded);
    g_autoptr(GPtrArray) own = parts_with_own_kernels(evidence->loaded);
    const GArray *sms = compat_gpu_sms(compat);
    GArray *gpus = g_array_new(false, false, sizeof(ServedGpu));

    g_array_set_clear_func(gpus, served_gpu_clear);
    for (guint i = 0; i < sms->len; i++) {
        int sm = g_array_index(sms, int, i);
        ServedGpu gpu = {.sm = sm, .fit = targets_fit(targets, sm)};
        if (gpu.fit == GPU_FIT_NONE) {
            continue;
        }
        for (guint j = 0; j < own->len; j++) {
            gpu.partly |= !every_unit_runs_on(own->pdata[j], sm);
        }
        gpu.names = g_strdup(compat_gpu_names(compat, sm));
        g_array_append_val(gpus, gpu);
    }
    return gpus;
}
