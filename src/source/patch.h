/* Applies patches to a source tree. */
#pragma once

#include "base/digest.h"
#include "plan/recipe.h"

typedef struct {
    const PatchSpec *spec;
    char *name; /* for the build record */
    Digest digest;
    GString *text;    /* the diff, or what replaces the anchor */
    GPtrArray *files; /* FileDiff; NULL for a replacement */
} Patch;

/* `with` is the replacement with its placeholders filled in, or NULL for a diff. `effort`
 * adds up over all of a cell's patches, from 0. */
Patch *patch_load(const PatchSpec *spec, const char *with, gint64 *effort, GError **error);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Writes only inside `tree`, which is of no further use after a failure. */
bool patch_apply(const Patch *patch, const char *tree, gint64 *effort, GError **error);
