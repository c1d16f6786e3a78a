/* Looks up toolkits and torch releases. */
#include "compat/compat_data.h"

const CudaRelease *compat_cuda(const Compat *compat, const char *version)
{
    for (guint i = 0; i < compat->cuda->len; i++) {
        const CudaRelease *cuda = compat->cuda->pdata[i];
        if (version_compare_series(version, cuda->version) == 0) {
            return cuda;
        }
    }
    return NULL;
}

const GPtrArray *compat_cuda_releases(const Compat *compat)
{
    return compat->cuda;
}

bool compat_cuda_targets(const CudaRelease *cuda, Arch arch)
{
    g_autofree char *number = arch_number(arch);

    return g_strv_contains((const char *const *)cuda->targets, number);
}

const CudaRelease *compat_cuda_for_ptx(const Compat *compat, int isa)
{
    g_autofree char *wanted = g_strdup_printf("%d.%d", isa / 10, isa % 10);
    g_autofree char *usual = g_strdup_printf("%d.%d", isa / 10 + CUDA_MAJOR_OVER_ISA, isa % 10);
    const CudaRelease *cuda = NULL;

    for (guint i = 0; i < compat->cuda->len; i++) {
        cuda = compat->cuda->pdata[i];
        const char *own = g_hash_table_lookup(compat->ptx_isa, cuda->version);
        if ((own ? version_compare(own, wanted) : version_compare(cuda->version, usual)) >= 0) {
            break;
        }
    }
    return cuda;
}

const char *compat_compression_driver(const Compat *compat, const char *method)
{
    return g_hash_table_lookup(compat->compression, method);
}

const TorchRelease *compat_torch(const Compat *compat, const char *version)
{
    /* From the end, since a patch release sorts after its series. */
    for (guint i = compat->torch->len; i-- > 0;) {
        const TorchRelease *torch = compat->torch->pdata[i];
        if (version_compare_series(version, torch->version) == 0) {
            return torch;
        }
    }
    return NULL;
}

const GPtrArray *compat_torch_releases(const Compat *compat)
{
    return compat->torch;
}

const TorchVariant *compat_torch_variant(const TorchRelease *torch, const char *os,
                                         const char *cuda)
{
    for (guint i = 0; torch && i < torch->variants->len; i++) {
        const TorchVariant *variant = torch->variants->pdata[i];
        if (g_str_equal(variant->os, os) && version_compare_series(cuda, variant->cuda) == 0) {
            return variant;
        }
    }
    return NULL;
}

bool compat_torch_has_python(const TorchRelease *torch, const char *os, const char *python)
{
    return g_strv_contains((const char *const *)torch->python, python) &&
           (!platform_named(os).windows ||
            !g_strv_contains((const char *const *)torch->linux_only_python, python));
}

const char *compat_first_stable_torch(const Compat *compat)
{
    return compat->stable_abi_from_torch;
}

bool compat_torch_needs_cxx20(const Compat *compat, const char *version)
{
    return version_compare(version, compat->cxx20_from_torch) >= 0;
}

Targets *compat_cuda_trim(const CudaRelease *cuda, const Targets *targets)
{
    Targets *kept = targets_new();
    Arch newest = {.ptx = true};

    for (guint i = 0; i < targets->len; i++) {
        Arch arch = targets_at(targets, i);
        if (compat_cuda_targets(cuda, arch)) {
            targets_add(kept, arch);
            newest.sm = arch.suffix ? newest.sm : MAX(newest.sm, arch.sm);
        } else if (arch.ptx && newest.sm) {
            targets_add(kept, newest);
        }
    }
    return kept;
}
