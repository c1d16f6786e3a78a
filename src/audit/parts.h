/* The roles of a wheel's libraries: its own and the bundled ones, and the alternatives of which a
 * package loads just one. Pure. Every list borrows its Library. */
#pragma once

#include "binary/library.h"

/* Those that hold the wheel's own kernels. A library that a repair tool bundled counts only where
 * no other has kernels, and never if it is NVIDIA's. */
GPtrArray *parts_with_own_kernels(const GPtrArray *libraries);
/* All the device code that the driver can load from those. */
Targets *parts_own_targets(const GPtrArray *libraries);

/* Whether it holds kernels, or needs one of CUDA's libraries. */
bool part_uses_cuda(const Library *library);
/* "AMD" or "Intel" for a library that needs that vendor's GPU runtime; or NULL. */
const char *part_other_vendor(const Library *library);
/* Whether a repair tool put it into the wheel. */
bool part_is_bundled(const Library *library);

/* The CUDA versions, as "12" or "12.8" and newest first, for which there are alternative
 * libraries. Empty for most wheels. */
GStrv parts_cuda_choices(const GPtrArray *libraries);
/* With NULL for one, all of its alternatives stay. */
typedef struct {
    const char *cuda, *python;
    const char *torch; /* a series, as "2.11" */
} PartChoice;

/* Those that are loaded beside an NVIDIA GPU: all but the alternatives for other vendors, for
 * another CUDA than that choice, another Python or another torch, and what these alone need. */
GPtrArray *parts_loaded(const GPtrArray *libraries, PartChoice choice);

/* The alternatives for several torch versions, where none is for this series. Else empty. */
GPtrArray *parts_for_other_torches(const GPtrArray *libraries, const char *torch);
/* The torch that its path names, as in "torch-2.9/lib/libq.so" or "_C_torch211.so"; or NULL. */
char *part_named_torch(const Library *library);

/* The Python that its file name ties it to, as "3.13t"; or NULL. */
char *part_named_python(const Library *library);
/* Of `libraries`, those in `from` and all that they need, directly or not, as a set. */
GHashTable *parts_reached(const GPtrArray *libraries, const GPtrArray *from);
