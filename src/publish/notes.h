/* Our part of a release's notes: a table of the wheels that the release holds. Pure. */
#pragma once

#include "base/json.h"

/* File name -> state, from the table in `body` (may be NULL). */
json_t *notes_states(const char *body);
/* `body` with a new table, and all around it unchanged. It has a row for each wheel among the
 * `files`, with the state from `entries` or else from the old table, as far as GitHub has room. */
char *notes_write(const char *body, char *const *files, const json_t *entries);
