/* What every download into the cache has in common: it is made once, is whole or absent, and
 * needs the network and disk space. */
#pragma once

#include "toolchain/downloads.h"
#include "toolchain/toolchain.h"

typedef struct {
    char *cache; /* absolute */
    bool offline;
    Downloads *downloads;
    const Job *job;
} Supply;

Supply *supply_new(const ToolchainOptions *options, const Job *job, GError **error);
void supply_free(Supply *supply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supply, supply_free)

/* Fills a folder that does not exist yet. Its contents may depend on where it lies. */
typedef bool (*SupplyFill)(const Supply *supply, const char *folder, const void *data,
                           GError **error);

/* Whether the folder was filled to the end, at the place where it lies now. */
bool supply_is_ready(const char *folder);
/* Fills the folder unless it is ready. Folders with one parent are filled one at a time, so that
 * each sees the disk space that the last one left. */
bool supply_folder(const Supply *supply, const char *folder, SupplyFill fill, const void *data,
                   GError **error);
/* Removes the folder so that, if that is cut short, the rest does not count as ready. */
void supply_remove(const char *folder);

/* Refuses to fetch `what` when offline, or when the cache's disk has less room than `bytes`. */
bool supply_may_fetch(const Supply *supply, const char *what, gint64 bytes, GError **error);
/* Our environment without credentials, for programs that may run a package's code. */
GStrv supply_environment(void);
/* The absolute folders on PATH. */
GStrv supply_search_path(void);
/* A program on PATH or beside ours, or NULL. */
char *supply_find_program(const char *name);
