/* One `wheelmatrix build`: its cells, and all that they share. */
#pragma once

#include "base/files.h"
#include "build/wheelhouse.h"
#include "build/workspace.h"
#include "compile/server.h"
#include "compile/site.h"
#include "plan/plan.h"
#include "source/source.h"

typedef struct {
    const char *out;  /* absolute */
    const char *work; /* --work-dir, or NULL */
    ToolchainOptions toolchain;
    Budget budget;
    gint64 started;  /* on the monotonic clock */
    double deadline; /* seconds from then; 0: none */
    gint64 store_limit;
    int shard, shards;
    const char *remote, *trace;
    bool remote_read_only, fail_fast, require_gpu, drop_environments, explain;
} BuildOptions;

typedef enum {
    STATE_WAITING,
    STATE_WORKING,
    STATE_VERIFIED,
    STATE_AUDITED,
    STATE_COMPILED, /* by a shard */
    STATE_FAILED,
    STATE_STOPPED,
    STATE_SKIPPED,
} State;

typedef struct Run Run;
typedef struct Work Work;

/* A cell in a run. Its own thread writes it; others read the rest once `state` is past working. */
struct Work {
    Run *run;
    const Cell *cell;
    Job job;
    Client client;
    const Work *leader; /* the cell that differs in Python alone, and goes first; or NULL */
    gint state;         /* atomic */
    const char *stage;  /* atomic */
    Status status;
    char *message;
    char *log;
    char *interpreter;
    char *wheel; /* its file name */
    Digest sha256;
    const char *origin; /* "built", "store" or "shared" */
    double seconds;
};

/* How a run shows itself. Any thread may call `say`; only the run's own calls the others. */
typedef struct {
    void (*say)(void *data, const char *cell, const char *text);
    void (*tick)(void *data, Run *run);
    void (*ended)(void *data, const Work *work);
    void *data;
} Audience;

struct Run {
    const BuildOptions *options;
    const Recipe *recipe;
    const Plan *plan;
    const Audience *audience;
    Job job;
    GPtrArray *works; /* in the plan's order */
    Source *source;
    char *store;
    OsLock *store_use;
    Workspace *workspace;
    gint attempts; /* atomic: how many have had a folder */
    Wheelhouse *wheelhouse;
    Prints *prints;
    Services services;
    Server *server;
    GMutex providing; /* guards `identities` too */
    GHashTable *identities;
    GMutex verifying;
    GMutex mutex;
    GCond changed;      /* a cell has ended */
    gint past_deadline; /* atomic */
    Load load;          /* once it has ended */
    Status status;
};

/* Builds every cell, and writes report.json. The run's `status` is the exit code. NULL means that
 * nothing could be started, or reported, and leaves no report of an earlier run either. */
Run *run_build(const BuildOptions *options, const Recipe *recipe, const Plan *plan,
               const Audience *audience, GError **error);
/* Any thread may call it. */
void run_cancel(Run *run);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

State work_state(const Work *work);
const char *state_name(State state);
