#include "wheel/library.h"

#include "base/text.h"
#include "os/fs.h"
#include "wheel/elf.h"
#include "wheel/pe.h"

bool library_has_magic(const void *start, size_t size)
{
    return size >= SELFMAG && (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "MZ", 2) == 0);
}

static void version_need_free(void *data)
{
    VersionNeed *need = data;

    g_free(need->file);
    g_free(need->version);
    g_free(need);
}

Library *library_read(FILE *file, const char *path, ReadDepth depth)
{
    char start[SELFMAG];
    bool elf = os_read_at(file, start, SELFMAG, 0) && memcmp(start, ELFMAG, SELFMAG) == 0;
    g_autoptr(GError) error = NULL;

    if (!elf && !pe_recognize(file)) {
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
        .versions = g_ptr_array_new_with_free_func(version_need_free),
        .torch_imports = g_ptr_array_new_with_free_func(g_free),
        .torch_exports = g_ptr_array_new_with_free_func(g_free),
        .python_imports = g_ptr_array_new_with_free_func(g_free),
        .device = device_code_new(depth),
    };
    if (!(elf ? elf_read(file, library, &error) : pe_read(file, library, &error))) {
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
    g_ptr_array_unref(library->versions);
    g_ptr_array_unref(library->torch_imports);
    g_ptr_array_unref(library->torch_exports);
    g_ptr_array_unref(library->python_imports);
    device_code_free(library->device);
    g_free(library->damage);
    g_free(library);
}

bool library_has_kernels(const Library *library)
{
    g_autoptr(Targets) targets = targets_new();

    device_code_add_targets(library->device, targets);
    return targets->len > 0;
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

bool libraries_provide(const GPtrArray *libraries, const char *name)
{
    for (guint i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        const char *slash = strrchr(library->path, '/');
        if (g_ascii_strcasecmp(slash ? slash + 1 : library->path, name) == 0 ||
            g_strcmp0(library->soname, name) == 0) {
            return true;
        }
    }
    return false;
}
