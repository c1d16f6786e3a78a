/* A toolkit whose compilers are the shim, and the environment that leads a build to it. */
#pragma once

#include "compile/site.h"

typedef struct {
    const char *address; /* of the server */
    int client;
    int jobs; /* how many calls the build tool may have open */
} Connection;

/* Lays out the overlay in the site's folder, and returns the build's whole environment. */
GStrv overlay_make(const Site *site, const Connection *connection, GError **error);
