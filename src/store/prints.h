/* Remembers the digests of this machine's files, so that an unchanged file is not read again.
 * Any number of threads and processes may share the table. */
#pragma once

#include "base/digest.h"

typedef struct Prints Prints;

/* Works, without memory, even where the table cannot be opened. */
Prints *prints_open(const char *cache);
void prints_free(Prints *prints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prints, prints_free)

/* False when the path leads to no readable file. */
bool prints_digest(const Prints *prints, const char *path, Digest *digest);
