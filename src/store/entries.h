/* Lists what a store holds. */
#pragma once

#include "base/digest.h"

typedef struct {
    Digest key;
    gint64 size;
    gint64 used; /* when, in nanoseconds */
} StoreEntry;

typedef struct {
    gint64 entries, bytes;
} StoreSize;

/* StoreEntry, in the order of their keys. Files with other names are passed over. */
GArray *store_list(const char *store);
void store_size_add(StoreSize *size, gint64 bytes);
