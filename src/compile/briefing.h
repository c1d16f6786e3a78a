/* What the run tells the shims of one cell. shim/setup.h reads it. */
#pragma once

#include "compile/site.h"

typedef struct {
    const char *address; /* of the server */
    int client;
} Connection;

json_t *briefing_of(const Site *site, const Connection *connection);
