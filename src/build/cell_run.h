/* A cell in a run. */
#pragma once

#include "build/machine.h"
#include "wheelhouse/verdict.h"

typedef enum {
    CELL_WAITING,
    CELL_WORKING,
    CELL_VERIFIED,
    CELL_TESTED,
    CELL_AUDITED,
    CELL_COMPILED, /* by a shard */
    CELL_FAILED,
    CELL_STOPPED,
    CELL_SKIPPED,
} CellState;

/* Of a cell whose wheel has passed. */
CellState cell_state_of(State state);

/* Its own thread writes it; others read the rest once `state` is past working. */
struct CellRun {
    Run *run;
    const Cell *cell;
    char *name; /* as member_cell_name gives it */
    Job job;
    Client client;
    /* The cell that goes first, and whose wheel may serve this one too; or NULL. It differs in
     * Python, and on torch's stable ABI it may have an older torch. */
    const CellRun *leader;
    const CellRun *builder; /* that of its cell, where that is another cell of this run; or NULL */
    GPtrArray *siblings;    /* each CellRun whose wheel it needs */
    bool needed;            /* it is such a sibling, so even a shard makes its wheel */
    gint state;             /* atomic */
    const char *stage;      /* atomic */
    Status status;
    char *message;
    char *log;
    char *interpreter;
    char *wheel;    /* its file name */
    char *rejected; /* or that of a wheel which passed its audit and then failed */
    Digest sha256;
    const char *origin; /* "built", "store" or "shared" */
    double seconds;
};

/* A cell for another platform begins as skipped. */
CellRun *cell_run_new(Run *run, const Cell *cell);
void cell_run_free(CellRun *work);

/* True once it has ended. False when the job stops first or, with `unless_bound`, when the cell
 * meets a file that is real work for each Python. */
bool cell_run_await(const CellRun *work, const Job *job, bool unless_bound);
/* How many shards share its files; 0 for none. */
int cell_run_shards(const CellRun *work);
CellState cell_run_state(const CellRun *work);
const char *cell_state_name(CellState state);
