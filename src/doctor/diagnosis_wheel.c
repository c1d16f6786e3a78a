/* A wheel on a machine. */
#include "audit/audit.h"
#include "audit/checks.h"
#include "audit/parts.h"
#include "base/text.h"
#include "doctor/diagnosis.h"
#include "doctor/fit.h"
#include "doctor/missing.h"
#include "doctor/problems.h"
#include "doctor/torch_choice.h"

static bool seeks_libraries(const Audit *audit, const Host *host)
{
    return host->loader && g_str_equal(audit->needs->os, host->os);
}

/* Some faults keep a wheel from working anywhere. The rest concern only its label, or are held
 * against this machine elsewhere. Missing symbols are old news once the torch is known to be the
 * wrong one. */
static void add_faults(const Audit *audit, const Host *host, json_t *problems, json_t *notes)
{
    const char *const *fatal =
        ARGV("no-device-code", "not-device-linked", "damaged", "platform", "path", "driver-copy");

    for (guint i = 0; i < audit->findings.waived->len; i++) {
        const Finding *waived = audit->findings.waived->pdata[i];
        json_array_append_new(notes,
                              json_sprintf("Its builder allowed this: %s.", waived->message));
    }
    for (guint i = 0; i < audit->findings.faults->len; i++) {
        const Finding *fault = audit->findings.faults->pdata[i];
        const char *kind = fault->kind;
        const char *message = fault->message;
        if (g_strv_contains(fatal, kind)) {
            problems_add(problems, "wheel", message, "ask its builder for a corrected wheel");
        } else if (g_str_equal(kind, "needed-library")) {
            if (!seeks_libraries(audit, host)) {
                problems_add(problems, "library", message,
                             "install that on the machine, or use a wheel that bundles it");
            }
        } else if (!g_str_equal(kind, "torch-symbol")) {
            json_array_append_new(notes, json_sprintf("It fails its audit: %s.", message));
        } else if (!problems_have(problems, ARGV("os", "torch", "cuda", "cxx11-abi"))) {
            problems_add(problems, "torch", message, "use a wheel built against this very torch");
        }
    }
    for (guint i = 0; i < audit->findings.notes->len; i++) {
        const Finding *note = audit->findings.notes->pdata[i];
        if (g_str_equal(note->kind, "no-device-code")) {
            json_array_append_new(
                notes, json_sprintf("%c%s.", g_ascii_toupper(*note->message), note->message + 1));
        }
    }
}

/* The tags may promise more Pythons than the libraries serve. */
static void judge_modules(const Evidence *evidence, const char *python, json_t *problems)
{
    bool by_path = evidence_loads_by_path(evidence);

    for (guint i = 0; python && i < evidence->loaded->len; i++) {
        const Library *library = evidence->loaded->pdata[i];
        g_autofree char *other =
            library->program ? NULL : library_other_python(library, python, by_path);
        if (other && !problems_have(problems, ARGV("python"))) {
            g_autofree char *cause =
                g_strdup_printf("%s is for %s and this is Python %s", library->path, other, python);
            g_autofree char *cure =
                g_strdup_printf("use %s, or a wheel built for Python %s", other, python);
            problems_add(problems, "python", cause, cure);
        }
    }
}

static bool has_cuda_torch(const Host *host)
{
    return host->torch_cuda && g_ascii_isdigit(*host->torch_cuda);
}

/* Such a library is among the loaded ones only where none is for CUDA. */
static void judge_vendor(const Evidence *evidence, const Host *host, json_t *problems)
{
    bool nvidia = host->gpus->len > 0 || has_cuda_torch(host);

    for (guint i = 0; nvidia && !evidence->record && i < evidence->loaded->len; i++) {
        const char *vendor = part_other_vendor(evidence->loaded->pdata[i]);
        if (vendor) {
            g_autofree char *cause = g_strdup_printf("the wheel is for %s's GPUs", vendor);
            problems_add(problems, "gpu", cause, "use a wheel built for CUDA");
            return;
        }
    }
}

/* Some releases of libstdc++ raise CXXABI where a wheel's GLIBCXX is still met. */
static void judge_cxxabi(const Evidence *evidence, const Host *host, json_t *problems)
{
    const char *needed = manylinux_floor(evidence->loaded, "CXXABI");

    if (needed && host->cxxabi && version_compare(host->cxxabi, needed) < 0 &&
        !problems_have(problems, ARGV("glibcxx"))) {
        g_autofree char *cause =
            g_strdup_printf("the wheel needs CXXABI_%s and this Python's libstdc++ ends at %s",
                            needed, host->cxxabi);
        problems_add(problems, "glibcxx", cause, "install a newer libstdc++");
    }
}

static const char *cure_missing(const Missing *missing)
{
    if (missing->opened) {
        return "install all of NVIDIA's driver or, in a container, set "
               "NVIDIA_DRIVER_CAPABILITIES=all";
    }
    if (library_name_is_driver(missing->name)) {
        return "install NVIDIA's driver";
    }
    return missing->unreached ? "add its folder to LD_LIBRARY_PATH"
                              : "install it, or add its folder to LD_LIBRARY_PATH";
}

static void report_missing(const Missing *missing, json_t *problems, json_t *notes)
{
    g_autofree char *fate =
        missing->supplier
            ? g_strdup_printf("should come with its requirement %s", missing->supplier)
        : missing->unreached ? g_strdup_printf("the loader does not find in %s", missing->unreached)
                             : g_strdup("this machine lacks");
    g_autofree char *cause =
        g_strdup_printf("%s needs %s, which %s", missing->needer->path, missing->name, fate);

    if (missing->supplier || !missing->essential) {
        g_autofree char *note = g_strdup_printf(
            "%s: %s.", missing->supplier ? "Not installed yet" : "An optional part will not load",
            cause);
        json_array_append_new(notes, json_from_line(note));
    } else {
        problems_add(problems, "library", cause, cure_missing(missing));
    }
}

/* Until torch is installed, the libraries that come with it are not known. */
static void judge_needed(const Audit *audit, const Host *host, json_t *problems, json_t *notes)
{
    if (!seeks_libraries(audit, host) || (host->lacks_torch && audit->needs->torch_requirement)) {
        return;
    }
    g_autoptr(GPtrArray) all = missing_find(audit->evidence, host);
    for (guint i = 0; i < all->len; i++) {
        report_missing(all->pdata[i], problems, notes);
    }
}

static bool is_partly_served(const Audit *audit, int sm)
{
    for (guint i = 0; i < audit->gpus->len; i++) {
        const ServedGpu *gpu = &g_array_index(audit->gpus, ServedGpu, i);
        if (gpu->sm == sm) {
            return gpu->partly;
        }
    }
    return false;
}

static void add_gpu_notes(const Audit *audit, const Host *host, json_t *notes)
{
    for (guint i = 0; i < host->gpus->len; i++) {
        const Gpu *gpu = host->gpus->pdata[i];
        GpuFit fit = needs_gpu_fit(audit->needs, gpu->sm);
        const char *remark =
            fit == GPU_FIT_NONE ? "it has no code"
            : is_partly_served(audit, gpu->sm)
                ? "only some of its kernels have code, and the others fail when called"
            : fit == GPU_FIT_JIT
                ? "it has only PTX, which the driver compiles, so the first call is slow"
                : NULL;
        if (remark && (i == 0 || gpu->sm != ((const Gpu *)host->gpus->pdata[i - 1])->sm)) {
            json_array_append_new(notes, json_sprintf("For this GPU (%s) %s.", gpu->name, remark));
        }
    }
}

static void note_unknowns(const Needs *needs, const Host *host, json_t *notes)
{
    const struct {
        bool unknown;
        const char *flag;
    } facts[] = {
        {host->gpus->len == 0, "--gpu"},
        {!host->driver, "--driver"},
        {!host->python, "--python"},
        {!host->torch && !host->lacks_torch && needs->torch_requirement, "--torch"},
        {!host->torch_cuda && !host->lacks_torch && needs->torch_requirement, "--cuda"},
        {!host->glibc && needs->glibc, "--glibc"},
        {!host->glibcxx && needs->glibcxx, "--glibcxx"},
    };
    g_autoptr(GString) flags = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (facts[i].unknown) {
            g_string_append_printf(flags, "%s%s", flags->len > 0 ? ", " : "", facts[i].flag);
        }
    }
    if (flags->len > 0) {
        json_array_append_new(notes, json_sprintf("Not found, so not checked: %s.", flags->str));
    }
}

/* Vendors build a commit between two releases, and name it after the later one. */
static void note_vendors_torch(const Audit *audit, const Host *host, json_t *notes)
{
    if (host->torch && !host->torch_folder && !audit->needs->torch_or_later &&
        evidence_calls_torch(audit->evidence) &&
        g_regex_match_simple("^[\\d.]+(a\\d|\\.dev)", host->torch, G_REGEX_RAW, 0)) {
        json_array_append_new(notes, json_string("This torch is not a release, so its symbols may "
                                                 "differ. Run doctor beside it to check them."));
    }
}

/* A library that does not call torch needs only its own CUDA, which is sought on the machine. */
static bool minds_torchs_cuda(const Audit *audit, const Host *host, bool chosen)
{
    return chosen || !seeks_libraries(audit, host) || !has_cuda_torch(host) ||
           evidence_torch(audit->evidence) || evidence_calls_torch(audit->evidence);
}

static GPtrArray *loaded_on(const Host *host, const GPtrArray *libraries, const char *cuda)
{
    g_autofree char *torch = host->torch ? version_series(host->torch) : NULL;

    return parts_loaded(libraries, (PartChoice){cuda, host->python, torch});
}

/* `cuda` is the choice among alternative libraries, or NULL. */
static json_t *diagnose_part(Audit *audit, const char *wheel, const char *cuda, const Host *host,
                             const Compat *compat)
{
    const GPtrArray *all = audit->evidence->inventory->libraries;
    g_autoptr(GPtrArray) loaded = loaded_on(host, all, cuda);
    json_t *problems = json_array();
    json_t *notes = json_array();

    torch_choice_judge(audit->evidence, loaded, host->torch, problems, notes);
    /* Libraries for other torches may each have another C++ ABI. */
    bool minds_abi = !problems_have(problems, ARGV("torch"));
    if (cuda || loaded->len < all->len) {
        audit_narrow(audit, loaded, compat);
    }
    g_autoptr(GPtrArray) misfits = fit_judge(wheel, audit->needs, host);
    for (guint i = 0; i < misfits->len; i++) {
        const Misfit *misfit = misfits->pdata[i];
        if ((misfit->kind != MISFIT_CUDA || minds_torchs_cuda(audit, host, cuda)) &&
            (misfit->kind != MISFIT_CXX_ABI || minds_abi)) {
            problems_add(problems, misfit_kind_name(misfit->kind), misfit->cause, misfit->cure);
        }
    }
    if (cuda) {
        json_array_append_new(notes, json_sprintf("It has libraries for several CUDA versions, and "
                                                  "those for %s were judged.",
                                                  cuda));
    }
    judge_vendor(audit->evidence, host, problems);
    judge_cxxabi(audit->evidence, host, problems);
    judge_modules(audit->evidence, host->python, problems);
    add_faults(audit, host, problems, notes);
    judge_needed(audit, host, problems, notes);
    if (!problems_have(problems, ARGV("gpu"))) {
        add_gpu_notes(audit, host, notes);
    }
    note_vendors_torch(audit, host, notes);
    note_unknowns(audit->needs, host, notes);
    return json_pack("{ss sb so so}", "wheel", audit->file, "fits", json_array_size(problems) == 0,
                     "problems", problems, "notes", notes);
}

/* Of torch's major version, the newest that is no newer than torch's, else the oldest. */
static const char *choice_beside(char *const *choices, const char *torch_cuda)
{
    const char *choice = NULL;

    for (char *const *each = choices; *each; each++) {
        if (g_ascii_strtoll(*each, NULL, 10) != g_ascii_strtoll(torch_cuda, NULL, 10)) {
            continue;
        }
        choice = *each;
        if (version_compare(choice, torch_cuda) <= 0) {
            break;
        }
    }
    return choice ? choice : *choices;
}

static size_t count_problems(const json_t *diagnosis)
{
    return json_array_size(json_object_get(diagnosis, "problems"));
}

json_t *diagnose_wheel(const char *wheel, const Host *host, GError **error)
{
    g_autoptr(Compat) compat = compat_load(NULL, error);
    const AuditOptions options = {.torch_folder = host->torch_folder, .compat = compat};
    g_autoptr(Audit) audit = compat ? wheel_audit(wheel, &options, error) : NULL;

    if (!audit) {
        return NULL;
    }
    g_autoptr(GPtrArray) candidates = loaded_on(host, audit->evidence->loaded, NULL);
    g_auto(GStrv) choices = parts_cuda_choices(candidates);
    if (!*choices || (audit->needs->torch_requirement && has_cuda_torch(host))) {
        const char *cuda = *choices ? choice_beside(choices, host->torch_cuda) : NULL;
        return diagnose_part(audit, wheel, cuda, host, compat);
    }
    /* Where no torch decides, the package is taken to load the one that suits the machine. */
    json_t *best = NULL;
    for (char **cuda = choices; *cuda && (!best || count_problems(best) > 0); cuda++) {
        g_autoptr(json_t) next = diagnose_part(audit, wheel, *cuda, host, compat);
        if (!best || count_problems(next) < count_problems(best)) {
            json_decref(best);
            best = g_steal_pointer(&next);
        }
    }
    return best;
}
