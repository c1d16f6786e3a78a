/* The libraries that a wheel needs and this machine lacks. */
#pragma once

#include "audit/evidence.h"
#include "doctor/host.h"

typedef struct {
    char *name;            /* libcublas.so.12 */
    const Library *needer; /* the first that needs it */
    char *supplier;        /* a requirement, not installed yet, that should bring it; or NULL */
    char *unreached;       /* where it lies, out of the loader's sight; or NULL */
    bool opened;           /* it is a part of the driver that is opened by name */
    bool essential;        /* without it, not merely an optional part fails */
} Missing;

/* Each Missing once. The host has a loader. */
GPtrArray *missing_find(const Evidence *evidence, const Host *host);
