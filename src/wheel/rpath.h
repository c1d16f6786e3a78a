/* Takes the build machine's folders out of an ELF library's search path. pyenv's and conda's
 * Pythons put their own folder into every extension that they link. */
#pragma once

#include "wheel/library.h"

/* The first absolute folder in its RPATH or RUNPATH, or NULL. */
const char *rpath_find_absolute(const Library *library);
/* Edits the file in place, and keeps its size and the folders under $ORIGIN. */
bool rpath_drop_absolute(FILE *file, const char *name, GError **error);
