/* Python's versions and requirements (PEP 440 and PEP 508). */
#pragma once

#include "base/error.h"

/* The normal form of a version, or NULL when it is not one. */
char *version_normalize(const char *version);

typedef struct {
    char *project;   /* normalised */
    char *extras;    /* "[a,b]", or "" */
    char *specifier; /* ">=2.1,<3", or "" */
    char *marker;    /* or "" */
} Requirement;

/* NULL unless the line requires that project whichever extras are chosen. */
Requirement *requirement_parse(const char *line, const char *project);
void requirement_free(Requirement *requirement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Requirement, requirement_free)

/* Whether an installer would keep this version, a pre-release too, where it is installed. */
bool specifier_accepts(const char *specifier, const char *version);
