/* Moves a store between machines as one tar archive. */
#pragma once

#include "store/entries.h"

/* Writes the entries, and the history beside them. The archive appears whole or not at all. */
bool store_export(const char *store, const char *archive, StoreSize *size, GError **error);
/* Adds an exported store's entries. Its history, if any, comes back as text in *history. */
bool store_import(const char *store, const char *archive, StoreSize *size, char **history,
                  GError **error);
