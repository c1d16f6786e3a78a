/* Looks after a store as a whole. */
#pragma once

#include "base/text.h"

#define STORE_DEFAULT_LIMIT (20 * GIB)

typedef struct {
    gint64 entries, bytes;
} StoreSize;

StoreSize store_measure(const char *store);
/* Removes the entries used longest ago until the rest fits. Returns what it removed. */
StoreSize store_prune(const char *store, gint64 limit);

/* Writes the entries, and the history beside them, as one tar archive. */
bool store_export(const char *store, const char *archive, StoreSize *size, GError **error);
/* Adds an exported store's entries. Its history, if any, comes back as text in *history. */
bool store_import(const char *store, const char *archive, StoreSize *size, char **history,
                  GError **error);
