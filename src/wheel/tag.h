/* Gives a freshly built wheel its label. */
#pragma once

#include "base/json.h"
#include "io/job.h"

typedef struct {
    const char *label;         /* the local version */
    const char *torch_version; /* as torch.__version__, or NULL */
    const json_t *record;      /* kept inside the wheel; docs/formats.md has its fields */
    /* These lists may be NULL. */
    char *const *exclude;                /* as inventory_take_without takes it */
    char *const *added, *const *removed; /* requirements; projects */
    char *const *required;               /* libraries that the wheel's requirements provide */
    char *const *dll_folders;            /* from site-packages, for Windows to search */
    const char *build;                   /* the build tag; NULL keeps the wheel's own */
    bool stable_abi;                     /* a later torch will do too */
} Tag;

/* The wheel's METADATA with the requirements that the tag gives it. */
char *tag_requirements(const Tag *tag, const char *metadata);

/* Writes the wheel again into `folder`, with the platform tag that its libraries earn, and
 * returns the new path. Equal contents give equal bytes. */
char *wheel_tag(const char *wheel, const Tag *tag, const char *folder, const Job *job,
                GError **error);
