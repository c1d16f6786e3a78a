/* Foresees whether a build's paths will fit within the 260 characters that Windows tools take. */
#pragma once

#include "base/error.h"

/* Where setuptools and torch put the longest file that they make of `source`, if setup.py names
 * that by its absolute path. `project` is absolute, `source` relative to it, `python` like 3.12. */
char *path_limit_object(const char *project, const char *source, const char *python);
/* The C, C++ or CUDA file with the longest path, relative to the folder; NULL when it has none. */
char *path_limit_deepest_source(const char *folder);
/* NULL while that object fits; otherwise what to tell the person. `work` holds `project`. */
char *path_limit_warning(const char *work, const char *project, const char *source,
                         const char *python);
