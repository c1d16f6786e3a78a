/* The audit's judgements. They read no file. Each is in a check_*.c of its own. */
#pragma once

#include "audit/evidence.h"
#include "audit/findings.h"

/* File name, folders, METADATA, WHEEL and RECORD against one another. */
void check_packaging(const Evidence *evidence, char *const *modules, Findings *findings);
/* The label against the build record. */
void check_label(const Evidence *evidence, Findings *findings);
/* Targets and CUDA version. `given` stands in for what the wheel says, or is NULL. */
void check_device(const Evidence *evidence, const Targets *given, Findings *findings);
/* CPU type, symbol versions, needed libraries and RPATHs against the platform tag. */
void check_platform(const Evidence *evidence, Findings *findings);
/* What keeps a library from loading elsewhere: its stack, its RPATH, a copy of the driver. */
void check_loading(const Evidence *evidence, Findings *findings);
/* The libraries against the Python and ABI tags. */
void check_python(const Evidence *evidence, Findings *findings);
/* C++11 ABI, stable ABI and the requirement; with `torch`, its Library list, every imported symbol
 * too. */
void check_torch(const Evidence *evidence, const GPtrArray *torch, Findings *findings);

/* What a library is for, as in "Python 3.10", where that Python cannot load it; else NULL.
 * `by_path` is evidence_loads_by_path. */
char *library_other_python(const Library *library, const char *python, bool by_path);
