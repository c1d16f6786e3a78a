#include "toolchain/host_compiler.h"

#include "base/text.h"
#include "io/files.h"
#include "os/fs.h"
#include "os/process.h"
#include "plan/cell_settings.h"
#include "toolchain/gcc.h"
#include "toolchain/memo.h"
#include "toolchain/msvc.h"
#include "toolchain/trial.h"

static int number_in(const char *pattern, const char *text)
{
    g_autofree char *digits = text_match(pattern, text);

    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

HostCompilerLimits host_compiler_limits(const char *host_config)
{
    int clang = number_in("unsupported clang version!.* less than (\\d+)", host_config);

    return (HostCompilerLimits){.highest_gcc =
                                    number_in("gcc versions later than (\\d+)", host_config),
                                .highest_clang = MAX(clang - 1, 0)};
}

static int macro_value(const char *macros, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^#define __%s__ (\\d+)", name);

    return number_in(pattern, macros);
}

char *host_compiler_identify(const char *macros)
{
    if (macro_value(macros, "clang")) {
        return g_strdup_printf("clang %d.%d.%d", macro_value(macros, "clang_major"),
                               macro_value(macros, "clang_minor"),
                               macro_value(macros, "clang_patchlevel"));
    }
    if (macro_value(macros, "GNUC")) {
        return g_strdup_printf("gcc %d.%d.%d", macro_value(macros, "GNUC"),
                               macro_value(macros, "GNUC_MINOR"),
                               macro_value(macros, "GNUC_PATCHLEVEL"));
    }
    return NULL;
}

bool host_compiler_fits(const char *version, const HostCompilerLimits *limits, GError **error)
{
    bool gcc = g_str_has_prefix(version, "gcc");
    int major = number_in(" (\\d+)", version);
    int highest = gcc ? limits->highest_gcc : limits->highest_clang;

    if (highest && major > highest) {
        return fail(error, STATUS_FAILED, "it is %s, and the toolkit accepts up to %d", version,
                    highest);
    }
    if (gcc && limits->highest_for_torch && major > limits->highest_for_torch) {
        return fail(error, STATUS_FAILED,
                    "it is %s, and this torch's headers compile with up to %d", version,
                    limits->highest_for_torch);
    }
    if (gcc && major < limits->lowest_gcc) {
        return fail(error, STATUS_FAILED, "it is %s, and this torch needs %d or later", version,
                    limits->lowest_gcc);
    }
    return true;
}

/* The C compiler that belongs to a C++ compiler: gcc-12 for g++-12. */
static char *c_compiler_beside(const char *cxx)
{
    g_autofree char *folder = g_path_get_dirname(cxx);
    g_autofree char *base = g_path_get_basename(cxx);
    g_autoptr(GString) name = g_string_new(base);

    g_string_replace(name, "clang++", "clang", 1);
    g_string_replace(name, "++", "cc", 1);
    g_string_replace(name, "ccc", "cc", 1);
    return g_build_filename(folder, name->str, NULL);
}

/* Passes over the links that ccache puts in front: the store takes its place. */
static char *find_compiler(const char *name)
{
    g_auto(GStrv) folders = provision_search_path();

    if (strpbrk(name, "/" G_DIR_SEPARATOR_S)) {
        return os_program_find(name, NULL);
    }
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = os_program_find(name, *folder);
        g_autofree char *real = path ? os_real_path(path) : NULL;
        if (real && !g_str_has_suffix(real, "ccache")) {
            return g_steal_pointer(&path);
        }
    }
    return NULL;
}

/* Preprocessing C++ also shows that the C++ front end is installed. */
static char *ask_version(const Provisioner *provisioner, const char *cxx, GError **error)
{
    g_autofree char *name = g_path_get_basename(cxx);

    if (g_ascii_strcasecmp(name, "cl.exe") == 0) {
        return msvc_identify(provisioner, cxx, error);
    }
    g_autofree char *macros = memo_run(provisioner->cache, ARGV(cxx, "-dM", "-E", "-x", "c++", "-"),
                                       provisioner->job, error);
    char *version = macros ? host_compiler_identify(macros) : NULL;
    if (macros && !version) {
        error_set(error, STATUS_FAILED, "it is neither gcc nor clang");
    }
    return version;
}

typedef struct {
    const char *cxx, *cc; /* names or paths; `cc` may be NULL */
    bool on_trial;        /* must first compile an empty kernel */
} Candidate;

static bool take_compiler(const Provisioner *provisioner, Candidate candidate,
                          const HostCompilerLimits *limits, Compilers *compilers, GError **error)
{
    g_autofree char *cxx = find_compiler(candidate.cxx);

    if (!cxx) {
        return fail(error, STATUS_FAILED, "there is no such program");
    }
    g_autofree char *version = ask_version(provisioner, cxx, error);
    g_autofree char *cc = candidate.cc ? find_compiler(candidate.cc) : c_compiler_beside(cxx);
    if (!version) {
        return false;
    }
    if (!cc || file_size(cc) < 0) {
        return fail(error, STATUS_FAILED, "its C compiler, %s, is missing", cc ? cc : candidate.cc);
    }
    if (!host_compiler_fits(version, limits, error)) {
        return false;
    }
    g_autofree char *fault =
        candidate.on_trial ? trial_find_error(provisioner, compilers->nvcc, cxx) : NULL;
    if (fault) {
        return fail(error, STATUS_FAILED, "nvcc %s cannot compile an empty kernel with it: %s",
                    compilers->version, fault);
    }
    compilers->cxx = g_steal_pointer(&cxx);
    compilers->cc = g_steal_pointer(&cc);
    compilers->host_version = g_steal_pointer(&version);
    return true;
}

/* CC or CXX, from our environment, without a launcher in front. */
static const char *chosen(const char *variable)
{
    const char *value = g_getenv(variable);
    const char *launcher = value ? strstr(value, "ccache ") : NULL;

    if (launcher) {
        return launcher + strlen("ccache ");
    }
    return value && *value ? value : NULL;
}

static bool take_installed(const Provisioner *provisioner, const HostCompilerLimits *limits,
                           Compilers *compilers)
{
    const char *cxx = chosen("CXX");
    g_autoptr(GError) reason = NULL;

    if (cxx) {
        if (take_compiler(provisioner, (Candidate){cxx, chosen("CC"), true}, limits, compilers,
                          &reason)) {
            return true;
        }
        job_say(provisioner->job, "not using CXX=%s: %s", cxx, reason->message);
        g_clear_error(&reason);
    }
    if (take_compiler(provisioner, (Candidate){"g++", NULL, true}, limits, compilers, &reason)) {
        return true;
    }
    for (int major = limits->highest_gcc; major >= MAX(limits->lowest_gcc, 1); major--) {
        g_autofree char *name = g_strdup_printf("g++-%d", major);
        if (take_compiler(provisioner, (Candidate){name, NULL, true}, limits, compilers, NULL)) {
            job_log(provisioner->job, "skipping g++: %s", reason->message);
            return true;
        }
    }
    job_say(provisioner->job, "using a provided gcc in place of g++: %s", reason->message);
    return false;
}

static int lowest_gcc(Downloads *downloads, const Compat *compat, const Cell *cell)
{
    g_autofree char *from = downloads_text(downloads, "gcc", "cxx20-from-torch");

    if (!cell->torch) {
        return 0;
    }
    bool cxx20 = *from ? version_compare(cell->torch, from) >= 0
                       : compat_torch_needs_cxx20(compat, cell->torch);
    return downloads_number(downloads, "gcc", cxx20 ? "oldest-for-cxx20" : "oldest");
}

static int highest_for_torch(Downloads *downloads, const Cell *cell)
{
    g_autofree char *before = downloads_text(downloads, "gcc", "old-torch-before");

    return cell->torch && version_compare(cell->torch, before) < 0
               ? downloads_number(downloads, "gcc", "newest-for-old-torch")
               : 0;
}

static bool choose(const Provisioner *provisioner, const Recipe *recipe, const Cell *cell,
                   Compilers *compilers, GError **error)
{
    const char *glibc = recipe->build.glibc;
    g_autofree char *path = g_build_filename(compilers->home, "include/crt/host_config.h", NULL);
    g_autofree char *host_config = file_read(path, error);

    if (!host_config) {
        return false;
    }
    if (cell->os.windows) {
        return msvc_provide(provisioner, host_config, cell, compilers, error);
    }
    HostCompilerLimits limits = host_compiler_limits(host_config);
    limits.lowest_gcc = lowest_gcc(provisioner->downloads, recipe->compat, cell);
    limits.highest_for_torch = highest_for_torch(provisioner->downloads, cell);
    if (!glibc && take_installed(provisioner, &limits, compilers)) {
        return true;
    }
    if (!job_continues(provisioner->job, error)) {
        return false;
    }
    int highest = MIN(limits.highest_gcc ?: G_MAXINT, limits.highest_for_torch ?: G_MAXINT);
    compilers->host_home = gcc_provide(provisioner, highest, glibc, error);
    if (!compilers->host_home) {
        return false;
    }
    g_autofree char *cxx = gcc_program(compilers->host_home, "g++");
    if (!take_compiler(provisioner, (Candidate){.cxx = cxx}, &limits, compilers, error)) {
        g_prefix_error(error, "cannot use %s: ", cxx);
        return false;
    }
    return true;
}

bool host_compiler_provide(const Provisioner *provisioner, const Recipe *recipe, const Cell *cell,
                           Compilers *compilers, GError **error)
{
    g_autoptr(GHashTable) env = cell_env(cell, recipe, recipe->source.commit);
    const char *cxx = g_hash_table_lookup(env, "CXX");
    const char *cc = g_hash_table_lookup(env, "CC");

    if (cc && !cxx) {
        return fail(error, STATUS_USAGE, "build.env names CC alone; name its CXX too");
    }
    if (!cxx) {
        return choose(provisioner, recipe, cell, compilers, error);
    }
    /* No limits: a recipe that names its compiler may also tell nvcc to accept it. */
    if (!take_compiler(provisioner, (Candidate){.cxx = cxx, .cc = cc}, &(HostCompilerLimits){0},
                       compilers, error)) {
        g_prefix_error(error, "cannot use build.env.CXX, %s: ", cxx);
        return false;
    }
    return true;
}
