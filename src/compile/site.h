/* Where and with what one cell compiles. */
#pragma once

#include "compile/identity.h"

typedef struct {
    const Recipe *recipe;
    const Cell *cell;
    const char *commit;
    const Environment *environment;
    const Compilers *compilers;
    Identity identity;
    const char *cache, *store;
    const char *folder; /* the cell's own, for all that follows */
    int shard, shards;  /* 0: no shards */
} Site;

/* "source", "tmp", "cuda" (the overlay), "rooms", "inputs" or "dist", in the cell's folder. */
char *site_path(const Site *site, const char *part);
/* The folder that holds setup.py or pyproject.toml. */
char *site_project(const Site *site);
/* As compile/roots.h has them. */
json_t *site_roots(const Site *site);
/* [{"files", "arch"}]: the targets that each build.only-for rule gives its files in this cell. */
json_t *site_only_for(const Site *site);
