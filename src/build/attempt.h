/* What one attempt at a cell has gathered so far. */
#pragma once

#include "build/run.h"
#include "compile/cell_build.h"
#include "io/files.h"
#include "wheelhouse/verdict.h"

typedef struct {
    CellRun *work;
    Run *run;
    Machine *machine;
    const Job *job;
    Scratch *folder;
    Environment *environment;
    Compilers *compilers;
    json_t *patches;      /* once the tree is laid out, those that it got */
    Digest programs;      /* wheelmatrix's own, from before the build */
    GStrv sibling_wheels; /* their paths; NULL without `needs` */
    Digest siblings;      /* of those wheels; empty without */
    char *sibling_site;   /* where they are installed, with the source */
    CellBuild build;
    bool has_source; /* the patched tree is laid out */
    char *wheel;     /* where it lies now */
    Digest sha256;
    char *inputs; /* what it depends on outside the source; NULL when we cannot tell */
    State state;
} Attempt;

/* Provides the cell's folder and the environment. Unless another cell builds its wheel, also the
 * compilers, and what the backend asks for. */
bool attempt_provide(Attempt *attempt, GError **error);
/* Lays out the patched source, once. */
bool attempt_lay_out(Attempt *attempt, GError **error);
void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* Names the stage, for the progress display. */
void attempt_enter(const Attempt *attempt, const char *stage);

/* The cell's build record, as docs/formats.md has it. Without a tally, it says nothing of what was
 * compiled. */
json_t *attempt_record(const Attempt *attempt, const Tally *tally);
