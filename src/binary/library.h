/* What a shared library or a program, ELF or PE, asks of the machine and holds for its GPU. */
#pragma once

#include "binary/fatbin.h"

typedef enum {
    LIBRARY_ELF,
    LIBRARY_PE,
} LibraryFormat;

typedef struct {
    char *file;    /* libc.so.6 */
    char *version; /* GLIBC_2.34 */
} VersionNeed;

typedef struct {
    char *path;
    LibraryFormat format;
    bool loadable;         /* by a host process: not a cubin, an object file or a Windows program */
    const char *cpu;       /* "x86_64", "aarch64"... or "other" */
    bool program;          /* an ELF file that is run, and not loaded into Python */
    bool executable_stack; /* it asks for one, or by its silence gets one */
    char *soname;
    GPtrArray *needed, *rpaths; /* text */
    GPtrArray *rpath_edits;     /* what takes the absolute ones out; see edit.h */
    GPtrArray *versions;        /* VersionNeed */
    /* From libraries_resolve, which also drops the versions needed of the wheel's own libraries: */
    GPtrArray *outside; /* those of `needed` that the wheel does not hold */
    bool beside_torch;  /* some library of the wheel needs one of torch's */
    /* Symbols, as text. Of all that it imports and exports, we keep just these. */
    GPtrArray *torch_imports, *torch_exports, *python_imports;
    GPtrArray *driver_parts; /* those that a Python module opens by name; see driver_parts.h */
    DeviceCode *device;
    char *damage; /* why it could not be read to its end, or NULL */
} Library;

/* Whether a file that begins like this may be a library. */
bool library_has_magic(const void *start, size_t size);
/* NULL when the file is neither ELF nor PE. Once the read budget is spent, it counts as
 * damaged. */
Library *library_read(const Bytes *bytes, const char *path, ReadDepth depth, ReadBudget *budget);
void library_free(Library *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Library, library_free)

/* For the readers of each format. `list` is `needed` or `rpaths`. */
bool library_add_need(GPtrArray *list, const char *text, ReadBudget *budget, GError **error);
bool library_add_version(Library *library, const char *file, const char *version,
                         ReadBudget *budget, GError **error);

const char *library_file_name(const Library *library);
bool library_has_kernels(const Library *library);
/* Whether it calls Python or torch, or holds kernels: it is then no mere helper. */
bool library_is_extension(const Library *library);
/* The major version of the CUDA that built it, or 0. */
int library_cuda_major(const Library *library);
/* Whether a library of this name comes with torch. */
bool library_name_is_torch(const char *name);
/* Whether it comes with NVIDIA's driver, also under the name that a bundler gives a copy. */
bool library_name_is_driver(const char *name);
/* Whether one of the libraries answers to this name. */
bool libraries_provide(const GPtrArray *libraries, const char *name);
/* Works out what a wheel's libraries provide for each other. */
void libraries_resolve(const GPtrArray *libraries);
/* Takes out of `outside` the names that the wheel's requirements provide. */
void libraries_assume(const GPtrArray *libraries, char *const *names);
