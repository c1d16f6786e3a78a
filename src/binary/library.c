#include "binary/library.h"

#include "archive/edit.h"
#include "base/text.h"
#include "binary/elf.h"
#include "binary/elffile.h"
#include "binary/pe.h"
#include "compat/compat.h"

#define MAGIC_SIZE 4
/* Each need is held against many rules, so it counts for more than its bytes. */
#define NEED_COST 512

bool library_has_magic(const void *start, size_t size)
{
    return size >= MAGIC_SIZE &&
           (memcmp(start, ELF_MAGIC, MAGIC_SIZE) == 0 || memcmp(start, "MZ", 2) == 0);
}

static void version_need_free(void *data)
{
    VersionNeed *need = data;

    g_free(need->file);
    g_free(need->version);
    g_free(need);
}

Library *library_read(const Bytes *bytes, const char *path, ReadDepth depth, ReadBudget *budget)
{
    char start[MAGIC_SIZE];
    bool elf = bytes_read(bytes, 0, start, MAGIC_SIZE) && memcmp(start, ELF_MAGIC, MAGIC_SIZE) == 0;
    g_autoptr(GError) error = NULL;

    if (!elf && !pe_recognize(bytes)) {
        return NULL;
    }
    Library *library = g_new(Library, 1);
    *library = (Library){
        .path = g_strdup(path),
        .format = elf ? LIBRARY_ELF : LIBRARY_PE,
        .loadable = true,
        .cpu = "other",
        .needed = g_ptr_array_new_with_free_func(g_free),
        .rpaths = g_ptr_array_new_with_free_func(g_free),
        .rpath_edits = edits_new(),
        .outside = g_ptr_array_new(),
        .versions = g_ptr_array_new_with_free_func(version_need_free),
        .torch_imports = g_ptr_array_new_with_free_func(g_free),
        .torch_exports = g_ptr_array_new_with_free_func(g_free),
        .python_imports = g_ptr_array_new_with_free_func(g_free),
        .driver_parts = g_ptr_array_new(),
        .device = device_code_new(depth),
    };
    if (!(elf ? elf_read(bytes, library, budget, &error)
              : pe_read(bytes, library, budget, &error))) {
        library->damage = g_strdup(error->message);
    }
    return library;
}

void library_free(Library *library)
{
    g_free(library->path);
    g_free(library->soname);
    g_ptr_array_unref(library->needed);
    g_ptr_array_unref(library->rpaths);
    g_ptr_array_unref(library->rpath_edits);
    g_ptr_array_unref(library->versions);
    g_ptr_array_unref(library->outside);
    g_ptr_array_unref(library->torch_imports);
    g_ptr_array_unref(library->torch_exports);
    g_ptr_array_unref(library->python_imports);
    g_ptr_array_unref(library->driver_parts);
    device_code_free(library->device);
    g_free(library->damage);
    g_free(library);
}

bool library_add_need(GPtrArray *list, const char *text, ReadBudget *budget, GError **error)
{
    return budget_keep(budget, NEED_COST, error) && budget_keep_name(budget, text, list, error);
}

bool library_add_version(Library *library, const char *file, const char *version,
                         ReadBudget *budget, GError **error)
{
    VersionNeed *need = g_new(VersionNeed, 1);

    *need = (VersionNeed){g_strdup(file), g_strdup(version)};
    g_ptr_array_add(library->versions, need);
    return budget_keep(budget, strlen(file) + strlen(version) + NEED_COST, error);
}

const char *library_file_name(const Library *library)
{
    const char *slash = strrchr(library->path, '/');

    return slash ? slash + 1 : library->path;
}

bool library_has_kernels(const Library *library)
{
    g_autoptr(Targets) targets = targets_new();

    device_code_add_targets(library->device, targets);
    return targets->len > 0;
}

bool library_is_extension(const Library *library)
{
    return library->python_imports->len > 0 || library->torch_imports->len > 0 ||
           library_has_kernels(library);
}

int library_cuda_major(const Library *library)
{
    const DeviceCode *device = library->device;

    for (guint i = 0; i < library->needed->len; i++) {
        g_autofree char *major = text_match("(?i)^(?:libcudart\\b.*\\.so\\.|cudart64_)(\\d\\d)",
                                            library->needed->pdata[i]);
        if (major) {
            return (int)g_ascii_strtoll(major, NULL, 10);
        }
    }
    /* The runtime is linked statically, so the device code has to tell. */
    if (device->toolkit > 0) {
        return device->toolkit / 10;
    }
    return device->ptx_isa > 0 ? device->ptx_isa / 10 + CUDA_MAJOR_OVER_ISA : 0;
}

bool library_name_is_torch(const char *name)
{
    return g_regex_match_simple("(?i)^(lib)?(c10(_cuda)?|caffe2_nvrtc|shm|"
                                "torch(_(cpu|cuda\\w*|python|global_deps|nvshmem))?)\\.(so|dll)$",
                                name, G_REGEX_RAW, 0);
}

bool library_name_is_driver(const char *name)
{
    return g_regex_match_simple("(?i)^(lib(cuda|nvcuvid|nvoptix|nvidia-[\\w-]+?)(-[0-9a-f]{8})?"
                                "\\.so[.\\d]*|(nvcuda|nvml|nvcuvid)(-[0-9a-f]{32})?\\.dll)$",
                                name, G_REGEX_RAW, 0);
}

bool libraries_provide(const GPtrArray *libraries, const char *name)
{
    for (guint i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        if (g_ascii_strcasecmp(library_file_name(library), name) == 0 ||
            g_strcmp0(library->soname, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_provided(GHashTable *provided, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_hash_table_contains(provided, lower);
}

static void resolve(Library *library, GHashTable *provided)
{
    for (guint i = 0; i < library->needed->len; i++) {
        if (!is_provided(provided, library->needed->pdata[i])) {
            g_ptr_array_add(library->outside, library->needed->pdata[i]);
        }
    }
    for (guint i = library->versions->len; i-- > 0;) {
        if (is_provided(provided, ((const VersionNeed *)library->versions->pdata[i])->file)) {
            g_ptr_array_remove_index_fast(library->versions, i);
        }
    }
}

void libraries_resolve(const GPtrArray *libraries)
{
    g_autoptr(GHashTable) provided = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool needs_torch = false;

    for (guint i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        g_hash_table_add(provided, g_ascii_strdown(library_file_name(library), -1));
        if (library->soname) {
            g_hash_table_add(provided, g_ascii_strdown(library->soname, -1));
        }
        for (guint j = 0; !needs_torch && j < library->needed->len; j++) {
            needs_torch = library_name_is_torch(library->needed->pdata[j]);
        }
    }
    for (guint i = 0; i < libraries->len; i++) {
        Library *library = libraries->pdata[i];
        library->beside_torch = needs_torch;
        resolve(library, provided);
    }
}

void libraries_assume(const GPtrArray *libraries, char *const *names)
{
    g_autoptr(GHashTable) provided = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *names; names++) {
        g_hash_table_add(provided, *names);
    }
    for (guint i = 0; i < libraries->len; i++) {
        GPtrArray *outside = ((Library *)libraries->pdata[i])->outside;
        guint kept = 0;
        for (guint j = 0; j < outside->len; j++) {
            outside->pdata[kept] = outside->pdata[j];
            kept += !g_hash_table_contains(provided, outside->pdata[j]);
        }
        g_ptr_array_set_size(outside, (gint)kept);
    }
}
