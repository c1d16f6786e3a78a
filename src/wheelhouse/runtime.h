/* What a wheel is run under. One wheel may serve several cells, and needs a pass for each. */
#pragma once

#include "plan/cell.h"

/* Its texts are interned. NULL stands for any. */
typedef struct {
    const char *python; /* the cell's */
    const char *torch;  /* the same, but only for a wheel on torch's stable ABI */
} Runtime;

Runtime runtime_of(const char *python, const char *torch);
Runtime runtime_of_cell(const Cell *cell);
/* Whether neither rules the other out. */
bool runtimes_agree(Runtime a, Runtime b);

/* A list of Runtime, each once. */
GArray *runtimes_new(void);
/* Passes over one of no known Python. */
void runtimes_add(GArray *runtimes, Runtime runtime);
/* "3.11, 3.12", or "3.12 with torch 2.11, 3.12 with torch 2.12". NULL for none. */
char *runtimes_describe(const GArray *runtimes);
/* Each torch that they name, once, ascending. */
GPtrArray *runtimes_torches(const GArray *runtimes);

/* As the member "pythons" of an object and, where they name a torch, "runtimes". */
void runtimes_to_json(const GArray *runtimes, json_t *object);
GArray *runtimes_from_json(const json_t *object);
