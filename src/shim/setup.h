/* What the run has told the shims of one cell. compile/briefing.c writes it. */
#pragma once

#include "compile/inputs.h"

typedef struct {
    json_t *json;
    const char *address;
    int cell;
    const char *project; /* the recipe's name */
    const char *store, *scratch;
    const char *inputs; /* a folder for what the cell's calls depend on */
    const char *folder; /* the stable name of the project's folder */
    const char *nvcc, *cc, *cxx;
    const char *cuda_tools, *host_tools; /* digests of the programs */
    const char *torch;
    const char *shims; /* the folder of this program under the compilers' names */
    const char *path;  /* PATH without it */
    bool whole;        /* no call is split into steps, or stored */
    GStrv arch;
    const json_t *only_for; /* [{"files", "arch"}] */
    GStrv host_flags;       /* keep the host compiler's own folder out of what it writes */
    int shard, shards;
    Prints *prints;
    Files files;
} Setup;

Setup *setup_load(GError **error);
void setup_free(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

/* The stable name of a path on the command line. */
char *setup_stable(const Setup *setup, const char *path);
