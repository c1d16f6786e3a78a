#include "doctor/fit.h"

#include "base/text.h"
#include "compat/pep440.h"
#include "compat/targets.h"
#include "wheel/name.h"

static void misfit_free(void *data)
{
    Misfit *misfit = data;

    g_free(misfit->cause);
    g_free(misfit->cure);
    g_free(misfit);
}

/* Takes over both texts. */
static void add(GPtrArray *misfits, MisfitKind kind, char *cause, char *cure)
{
    Misfit *misfit = g_new(Misfit, 1);

    misfit->kind = kind;
    misfit->cause = cause;
    misfit->cure = cure;
    g_ptr_array_add(misfits, misfit);
}

const char *misfit_kind_name(MisfitKind kind)
{
    static const char *const names[] = {
        [MISFIT_OS] = "os",           [MISFIT_GPU] = "gpu",       [MISFIT_GLIBC] = "glibc",
        [MISFIT_GLIBCXX] = "glibcxx", [MISFIT_DRIVER] = "driver", [MISFIT_PYTHON] = "python",
        [MISFIT_TORCH] = "torch",     [MISFIT_CUDA] = "cuda",     [MISFIT_CXX_ABI] = "cxx11-abi"};

    return names[kind];
}

bool driver_suffices(const char *driver, const char *oldest)
{
    return !driver || !oldest || version_compare_series(driver, oldest) >= 0;
}

/* The GPU that the wheel serves best, or NULL when there is none. */
static const Gpu *best_gpu(const Needs *needs, const Host *host)
{
    const Gpu *best = NULL;

    for (guint i = 0; i < host->gpus->len; i++) {
        const Gpu *gpu = host->gpus->pdata[i];
        if (!best || needs_gpu_fit(needs, gpu->sm) > needs_gpu_fit(needs, best->sm)) {
            best = gpu;
        }
    }
    return best;
}

static void judge_gpu(const Needs *needs, const Gpu *gpu, GPtrArray *misfits)
{
    if (!gpu || needs_gpu_fit(needs, gpu->sm) != GPU_FIT_NONE) {
        return;
    }
    g_autofree char *held = targets_describe(needs->targets);
    g_autofree char *arch = arch_format((Arch){.sm = gpu->sm});
    add(misfits, MISFIT_GPU,
        g_strdup_printf("the wheel has no code for this GPU (%s, sm_%d), only for %s", gpu->name,
                        gpu->sm, held),
        g_strdup_printf("use a wheel built with %s in its `arch`", arch));
}

static bool falls_short(const char *present, const char *needed)
{
    return present && needed && version_compare(present, needed) < 0;
}

/* No recipe can ask for less than 2.27. */
static char *glibc_cure(const char *present)
{
    if (falls_short(present, "2.27")) {
        return g_strdup("use a newer system or container");
    }
    return g_strdup_printf("use a newer system or container, or a wheel built with `glibc: %s`",
                           falls_short(present, "2.28") ? "2.27" : "2.28");
}

static void judge_libraries(const Needs *needs, const Host *host, GPtrArray *misfits)
{
    const char *glibc = needs->glibc;
    const char *glibcxx = needs->glibcxx;

    if (falls_short(host->glibc, glibc)) {
        add(misfits, MISFIT_GLIBC,
            g_strdup_printf("the wheel needs glibc %s and this machine has %s", glibc, host->glibc),
            glibc_cure(host->glibc));
    }
    if (host->glibc && needs->glibc_before && !falls_short(host->glibc, needs->glibc_before)) {
        add(misfits, MISFIT_GLIBC,
            g_strdup_printf(
                "the wheel asks for an executable stack, which this machine's glibc %s refuses",
                host->glibc),
            g_strdup("use a wheel linked with -Wl,-z,noexecstack"));
    }
    if (falls_short(host->glibcxx, glibcxx)) {
        add(misfits, MISFIT_GLIBCXX,
            g_strdup_printf("the wheel needs GLIBCXX_%s and this Python's libstdc++ ends at %s",
                            glibcxx, host->glibcxx),
            g_strdup("install a newer libstdc++, or use a wheel built with `glibc: 2.28`"));
    }
}

static void judge_driver(const Needs *needs, const Gpu *gpu, const char *driver, GPtrArray *misfits)
{
    const char *oldest = needs->driver;
    const char *jit = needs->jit_driver;

    if (gpu && needs_gpu_fit(needs, gpu->sm) == GPU_FIT_JIT && !driver_suffices(driver, jit)) {
        add(misfits, MISFIT_DRIVER,
            g_strdup_printf("the wheel has only PTX for this GPU (%s), which needs driver %s, and "
                            "this machine has %s",
                            gpu->name, jit, driver),
            g_strdup_printf("upgrade the driver, or use a wheel with native code for sm_%d",
                            gpu->sm));
    } else if (!driver_suffices(driver, oldest)) {
        add(misfits, MISFIT_DRIVER,
            g_strdup_printf("the wheel needs driver %s and this machine has %s", oldest, driver),
            g_strdup("upgrade the driver, or use a wheel built with an older CUDA"));
    }
}

static void judge_python(const char *file_name, const char *python, GPtrArray *misfits)
{
    g_autoptr(WheelName) name = wheel_name_parse(file_name, NULL);

    if (!name || !python || wheel_name_serves_python(name, python)) {
        return;
    }
    g_autofree char *wanted = wheel_name_describe_python(name);
    bool threading = g_str_has_suffix(python, "t") && strstr(name->abi, "abi3");
    add(misfits, MISFIT_PYTHON,
        g_strdup_printf("the wheel is for Python %s%s and this is Python %s", wanted,
                        threading ? ", but not free-threaded," : "", python),
        g_strdup_printf("use Python %s, or a wheel built for Python %s", wanted, python));
}

static char *describe_torch(const Needs *needs)
{
    const char *series = needs->torch;
    const char *cuda = needs->cuda;
    bool or_later = needs->torch_or_later;

    return g_strconcat("torch", series ? " " : "", series ? series : needs->torch_requirement,
                       or_later ? " or later" : "", cuda ? " for CUDA " : NULL, cuda, NULL);
}

static void judge_torch_version(const Needs *needs, const Host *host, const char *wanted,
                                GPtrArray *misfits)
{
    const char *series = needs->torch;
    const char *requirement = needs->torch_requirement;
    g_autofree char *present = version_series(host->torch);
    int order = series ? version_compare(present, series) : 0;
    /* "--torch 2.11" stands for any release of that series. */
    bool exact = !series || !g_str_equal(present, host->torch);

    if (order < 0 || (order > 0 && !needs->torch_or_later)) {
        add(misfits, MISFIT_TORCH,
            g_strdup_printf("the wheel was built against torch %s and this machine has %s", series,
                            host->torch),
            g_strdup_printf("install %s, or use the wheel for torch %s", wanted, present));
    } else if (requirement && exact && !specifier_accepts(requirement, host->torch)) {
        add(misfits, MISFIT_TORCH,
            g_strdup_printf("the wheel requires torch%s, so installing it would replace this "
                            "machine's %s",
                            requirement, host->torch),
            g_strdup_printf("install such a torch, or use a wheel built against %s", host->torch));
    }
}

static void judge_torch_build(const Needs *needs, const Host *host, const char *wanted,
                              GPtrArray *misfits)
{
    const char *cuda = needs->cuda;
    const char *present = host->torch_cuda;
    bool cxx11 = host->cxx_abi == CXX_ABI_CXX11;

    if ((cuda || needs->targets->len > 0) && g_strcmp0(present, "cpu") == 0) {
        g_autofree char *backend = host_describe_backend(host);
        add(misfits, MISFIT_CUDA,
            g_strdup_printf("the wheel needs CUDA and this torch is for %s", backend),
            g_strdup_printf("install %s%s", wanted, cuda ? "" : " for CUDA"));
    } else if (cuda && present &&
               g_ascii_strtoll(cuda, NULL, 10) != g_ascii_strtoll(present, NULL, 10)) {
        add(misfits, MISFIT_CUDA,
            g_strdup_printf("the wheel was built with CUDA %s and this torch with %s", cuda,
                            present),
            g_strdup_printf("install %s, or use the wheel for CUDA %s", wanted, present));
    }
    if (needs->cxx_abi != CXX_ABI_UNKNOWN && host->cxx_abi != CXX_ABI_UNKNOWN &&
        needs->cxx_abi != host->cxx_abi) {
        add(misfits, MISFIT_CXX_ABI,
            g_strdup_printf("the wheel uses the %sC++11 ABI and this torch the %sC++11 ABI",
                            cxx11 ? "pre-" : "", cxx11 ? "" : "pre-"),
            g_strdup("use a wheel built against this very torch"));
    }
}

static void judge_torch(const Needs *needs, const Host *host, GPtrArray *misfits)
{
    if (!needs->torch && !needs->torch_requirement) {
        return;
    }
    g_autofree char *wanted = describe_torch(needs);
    if (host->lacks_torch) {
        add(misfits, MISFIT_TORCH, g_strdup("the wheel needs torch and this Python has none"),
            g_strdup_printf("install %s first", wanted));
        return;
    }
    if (host->torch) {
        judge_torch_version(needs, host, wanted, misfits);
    }
    judge_torch_build(needs, host, wanted, misfits);
}

GPtrArray *fit_judge(const char *file_name, const Needs *needs, const Host *host)
{
    GPtrArray *misfits = g_ptr_array_new_with_free_func(misfit_free);
    const char *os = needs->os;
    const Gpu *gpu = best_gpu(needs, host);

    if (os && host->os && !g_str_equal(os, "any") && !g_str_equal(os, host->os)) {
        add(misfits, MISFIT_OS,
            g_strdup_printf("the wheel is for %s and this machine is %s", os, host->os),
            g_strdup_printf("use a wheel for %s", host->os));
    }
    judge_gpu(needs, gpu, misfits);
    judge_libraries(needs, host, misfits);
    judge_driver(needs, gpu, host->driver, misfits);
    judge_python(file_name, host->python, misfits);
    judge_torch(needs, host, misfits);
    return misfits;
}
