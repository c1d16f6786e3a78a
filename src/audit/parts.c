#include "audit/parts.h"

#include "base/text.h"
#include "compat/version.h"

#define CUDA_LIBRARY                                                                               \
    "(?i)^(lib)?(cuda(rt)?|cublas|cudnn|cudss|cufft|cufile|cupti|curand|cusolver|cusparse"         \
    "|cutensor|nccl|npp|nvcuda|nvjitlink|nvjpeg|nvrtc|nvshmem|c10_cuda|torch_cuda)"

bool part_is_bundled(const Library *library)
{
    return strstr(library->path, ".libs/");
}

/* NVIDIA's libraries have a version after ".so" or "64_", and are no Python modules. */
static bool is_nvidias(const Library *library)
{
    return library->python_imports->len == 0 &&
           g_regex_match_simple(CUDA_LIBRARY ".*(\\.so\\.|64_)\\d", library_file_name(library),
                                G_REGEX_RAW, 0);
}

GPtrArray *parts_with_own_kernels(const GPtrArray *libraries)
{
    GPtrArray *own = g_ptr_array_new();

    for (int doubts = 0; doubts <= 1 && own->len == 0; doubts++) {
        for (guint i = 0; i < libraries->len; i++) {
            Library *library = libraries->pdata[i];
            if (library_has_kernels(library) &&
                part_is_bundled(library) + is_nvidias(library) == doubts) {
                g_ptr_array_add(own, library);
            }
        }
    }
    return own;
}

Targets *parts_own_targets(const GPtrArray *libraries)
{
    g_autoptr(GPtrArray) own = parts_with_own_kernels(libraries);
    Targets *targets = targets_new();

    for (guint i = 0; i < own->len; i++) {
        device_code_add_targets(((const Library *)own->pdata[i])->device, targets);
    }
    return targets;
}

static bool needs_any(const Library *library, const char *pattern)
{
    g_autoptr(GRegex) regex =
        library->needed->len > 0 ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;

    for (guint i = 0; i < library->needed->len; i++) {
        if (g_regex_match(regex, library->needed->pdata[i], 0, NULL)) {
            return true;
        }
    }
    return false;
}

bool part_uses_cuda(const Library *library)
{
    return library_has_kernels(library) || needs_any(library, CUDA_LIBRARY);
}

const char *part_other_vendor(const Library *library)
{
    if (library_has_kernels(library)) {
        return NULL;
    }
    if (needs_any(library, "(?i)^(lib)?(amdhip64|hipblas|hipsparse|rocblas|(c10|torch)_hip)")) {
        return "AMD";
    }
    return needs_any(library, "(?i)^(lib)?(sycl|ze_loader|(c10|torch)_xpu)") ? "Intel" : NULL;
}

char *part_named_python(const Library *library)
{
    g_autofree char *minor =
        text_match("\\.(?:cpython-|cp)3(\\d+t?)m?-[^/]*\\.(?:so|pyd)$", library->path);

    return minor ? g_strconcat("3.", minor, NULL) : NULL;
}

/* The CUDA that its path names, as in "cu12/_C.so" or "libq_cuda128.so", else the one that built
 * it; or NULL. */
static char *cuda_of(const Library *library)
{
    g_autofree char *digits =
        text_match(".*(?<![a-z])cu(?:da)?[_-]?(1\\d(?:[._]?\\d)?)(?!\\d)", library->path);

    if (digits) {
        return digits[2] ? g_strdup_printf("%.2s.%c", digits, digits[strlen(digits) - 1])
                         : g_strdup(digits);
    }
    int major = library_cuda_major(library);
    return major > 0 ? g_strdup_printf("%d", major) : NULL;
}

/* Alternatives have the same path but for its numbers, such as 314t. A default may lack the "_cu12"
 * as well. */
static char *family_of(const Library *library)
{
    GString *family = g_string_new(NULL);

    for (const char *c = library->path; *c; c++) {
        size_t word = g_str_has_prefix(c, "_cuda") ? 5 : g_str_has_prefix(c, "_cu") ? 3 : 0;
        if (word > 0 && g_ascii_isdigit(c[word])) {
            c += word;
        } else if (g_ascii_isdigit(*c)) {
            c += g_str_has_prefix(c + 1, "t-");
        } else {
            g_string_append_c(family, *c);
        }
    }
    return g_string_free(family, FALSE);
}

typedef char *Trait(const Library *library);

/* Maps each library to its trait, where another of its family has a different one. */
static GHashTable *alternatives(const GPtrArray *libraries, Trait *trait_of)
{
    GHashTable *traits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) mixed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < libraries->len; i++) {
        char *trait = trait_of(libraries->pdata[i]);
        if (!trait) {
            continue;
        }
        char *family = family_of(libraries->pdata[i]);
        const char *seen = g_hash_table_lookup(first, family);
        g_hash_table_insert(traits, libraries->pdata[i], trait);
        g_hash_table_insert(seen && !g_str_equal(seen, trait) ? mixed : first, family, trait);
    }
    for (guint i = 0; i < libraries->len; i++) {
        g_autofree char *family = family_of(libraries->pdata[i]);
        if (!g_hash_table_contains(mixed, family)) {
            g_hash_table_remove(traits, libraries->pdata[i]);
        }
    }
    return traits;
}

static int newest_first(const void *a, const void *b)
{
    return version_compare(*(char *const *)b, *(char *const *)a);
}

GStrv parts_cuda_choices(const GPtrArray *libraries)
{
    g_autoptr(GHashTable) versions = alternatives(libraries, cuda_of);
    GPtrArray *choices = g_ptr_array_new();

    for (guint i = 0; i < libraries->len; i++) {
        const char *cuda = g_hash_table_lookup(versions, libraries->pdata[i]);
        if (cuda && !g_ptr_array_find_with_equal_func(choices, cuda, g_str_equal, NULL)) {
            g_ptr_array_add(choices, g_strdup(cuda));
        }
    }
    g_ptr_array_sort(choices, newest_first);
    g_ptr_array_add(choices, NULL);
    return (GStrv)g_ptr_array_free(choices, FALSE);
}

GHashTable *parts_reached(const GPtrArray *libraries, const GPtrArray *from)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    GHashTable *reached = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < libraries->len; i++) {
        Library *library = libraries->pdata[i];
        g_hash_table_insert(named, (char *)library_file_name(library), library);
        if (library->soname && !g_hash_table_contains(named, library->soname)) {
            g_hash_table_insert(named, library->soname, library);
        }
    }
    g_ptr_array_extend(queue, (GPtrArray *)from, NULL, NULL);
    for (guint i = 0; i < queue->len; i++) {
        const Library *library = queue->pdata[i];
        bool fresh = g_hash_table_add(reached, queue->pdata[i]);
        for (guint j = 0; fresh && j < library->needed->len; j++) {
            Library *needed = g_hash_table_lookup(named, library->needed->pdata[j]);
            if (needed) {
                g_ptr_array_add(queue, needed);
            }
        }
    }
    return reached;
}

static bool any_uses_cuda(const GPtrArray *libraries)
{
    for (guint i = 0; i < libraries->len; i++) {
        if (part_uses_cuda(libraries->pdata[i])) {
            return true;
        }
    }
    return false;
}

char *part_named_torch(const Library *library)
{
    g_autofree char *minor = text_match(".*torch[_-]?2[._]?(\\d{1,2})(?!\\d)", library->path);

    return minor ? g_strconcat("2.", minor, NULL) : NULL;
}

GPtrArray *parts_for_other_torches(const GPtrArray *libraries, const char *torch)
{
    g_autoptr(GHashTable) named = alternatives(libraries, part_named_torch);
    GPtrArray *others = g_ptr_array_new();

    for (guint i = 0; i < libraries->len; i++) {
        const char *series = g_hash_table_lookup(named, libraries->pdata[i]);
        if (g_strcmp0(series, torch) == 0) {
            g_ptr_array_set_size(others, 0);
            break;
        }
        if (series) {
            g_ptr_array_add(others, libraries->pdata[i]);
        }
    }
    return others;
}

/* Where no alternative has the wanted trait, they all stay, and are found wanting. */
static void pass_over_others(const GPtrArray *libraries, Trait *trait_of, const char *wanted,
                             GHashTable *others)
{
    g_autoptr(GHashTable) traits = wanted ? alternatives(libraries, trait_of) : NULL;
    bool served = false;

    for (guint i = 0; traits && i < libraries->len; i++) {
        served |= g_strcmp0(g_hash_table_lookup(traits, libraries->pdata[i]), wanted) == 0;
    }
    for (guint i = 0; served && i < libraries->len; i++) {
        const char *trait = g_hash_table_lookup(traits, libraries->pdata[i]);
        if (trait && !g_str_equal(trait, wanted)) {
            g_hash_table_add(others, libraries->pdata[i]);
        }
    }
}

static GHashTable *passed_over(const GPtrArray *libraries, PartChoice choice)
{
    g_autoptr(GHashTable) cudas = choice.cuda ? alternatives(libraries, cuda_of) : NULL;
    GHashTable *others = g_hash_table_new(NULL, NULL);
    bool for_cuda = any_uses_cuda(libraries);

    for (guint i = 0; i < libraries->len; i++) {
        Library *library = libraries->pdata[i];
        const char *cuda = cudas ? g_hash_table_lookup(cudas, library) : NULL;
        if ((cuda && version_compare_series(choice.cuda, cuda) != 0) ||
            (for_cuda && part_other_vendor(library))) {
            g_hash_table_add(others, library);
        }
    }
    pass_over_others(libraries, part_named_python, choice.python, others);
    pass_over_others(libraries, part_named_torch, choice.torch, others);
    return others;
}

/* Those that are in the set, or those that are not. */
static GPtrArray *filter(const GPtrArray *libraries, GHashTable *set, bool inside)
{
    GPtrArray *kept = g_ptr_array_new();

    for (guint i = 0; i < libraries->len; i++) {
        if ((bool)g_hash_table_contains(set, libraries->pdata[i]) == inside) {
            g_ptr_array_add(kept, libraries->pdata[i]);
        }
    }
    return kept;
}

/* Alternatives in different folders may have one name, so needs are followed on each side apart. */
GPtrArray *parts_loaded(const GPtrArray *libraries, PartChoice choice)
{
    g_autoptr(GHashTable) unwanted = passed_over(libraries, choice);
    g_autoptr(GPtrArray) others = filter(libraries, unwanted, true);
    g_autoptr(GPtrArray) wanted = filter(libraries, unwanted, false);
    g_autoptr(GHashTable) theirs = parts_reached(wanted, others);
    g_autoptr(GPtrArray) rest = filter(wanted, theirs, false);
    g_autoptr(GHashTable) ours = parts_reached(wanted, rest);

    return filter(wanted, ours, true);
}
