/* The list of wheels behind a site: each BuiltWheel, in the order in which it was first listed. */
#pragma once

#include "wheelhouse/wheel_list.h"

#define MANIFEST_FILE "wheelmatrix-index.json"

bool index_is_remote(const char *index);
/* The site itself, with a closing slash, from its address or folder, its front page or its
 * manifest. A file: address gives a path. */
char *index_root(const char *index);

/* A site's wheels. Where a server answers 404, the error is HTTP_ERROR_MISSING. */
GPtrArray *manifest_fetch(const char *index, const Job *job, GError **error);
/* The same, but a site that has not been deployed yet lists nothing. */
GPtrArray *manifest_fetch_previous(const char *index, const Job *job, GError **error);

/* Adds `newer`. One that is listed already inherits the listed one's verdicts, and takes its place;
 * other bytes under its name are an error. A failed wheel that no site has listed is left out. */
bool manifest_merge(GPtrArray *wheels, const GPtrArray *newer, GError **error);
/* Removes the wheels whose file name matches. Returns how many. */
guint manifest_drop(GPtrArray *wheels, const char *glob);
/* Yanks the failed wheels, and those that a later commit or a rebuild with wider tags supersedes.
 */
void manifest_mark_yanked(GPtrArray *wheels);

typedef struct {
    BuiltWheel *wheel;
    guint age; /* 0 for the newest version, commit and build, 1 for the one before... */
} Candidate;

/* A Candidate for each wheel that has not failed, newest first. */
GArray *manifest_candidates(const GPtrArray *wheels);
