/* The content-addressed store. `store` is its folder. An entry holds a text and some files. */
#pragma once

#include "base/digest.h"

/* Part of every key. */
#define STORE_FORMAT "1"
/* What lies in the folder. */
#define STORE_ENTRIES "v" STORE_FORMAT
#define STORE_INCOMING "incoming"
#define STORE_HISTORY "history.json"

char *store_path(const char *store, const Digest *key);
/* Where an entry is written before it gets its name. */
char *store_temporary_path(const char *store);
/* Gives such a file its name. */
bool store_adopt(const char *store, const Digest *key, const char *temporary, GError **error);

/* Atomic. `files` may be NULL. */
bool store_put(const char *store, const Digest *key, const char *text, char *const *files,
               GError **error);
/* Writes the entry's files to the given paths and returns its text. NULL is a miss, which leaves
 * none of the files behind. A damaged entry is a miss, and is removed. */
char *store_get(const char *store, const Digest *key, char *const *files);
