/* Bounds the time and memory that go into a wheel's libraries. Their tables can name one stretch of
 * bytes any number of times, and their device code is compressed once more. */
#pragma once

#include "base/error.h"

/* What a step counts for that takes a system call or a pattern, however few its bytes. */
#define EFFORT_STEP 8192

typedef struct {
    guint64 wheel_size;
    guint64 read, kept; /* so far */
} Effort;

/* What a wheel of this size may unpack to. */
guint64 effort_expansion(guint64 wheel_size);

/* Counts bytes that are read or unpacked. */
bool effort_read(Effort *effort, guint64 size, GError **error);
/* Counts bytes that stay in memory. */
bool effort_keep(Effort *effort, guint64 size, GError **error);
/* Adds a copy of the name to the list, and counts it. */
bool effort_keep_name(Effort *effort, const char *name, GPtrArray *names, GError **error);
/* False, with the limit in the error, once either count has passed it. */
bool effort_within_limits(const Effort *effort, GError **error);
