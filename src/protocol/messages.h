/* How a shim talks to the run. Each message is a JSON object on a line, and is answered with yes or
 * no. A call has one connection and each of its steps another; all that a connection holds ends
 * with it. */
#pragma once

#include "base/digest.h"
#include "os/ipc.h"
#include "protocol/cause.h"

#define SHIM_PROGRAM "wheelmatrix-shim"
/* Names the file that tells a shim about its cell. */
#define SHIM_CONFIG_VARIABLE "WHEELMATRIX_SHIM"
/* Set for a compiler that already runs under a lease, so that its children take no second one. */
#define SHIM_NESTED_VARIABLE "WHEELMATRIX_SHIM_NESTED"

/* Each names the fields that it uses. */
typedef enum {
    OP_HELLO = 1, /* cell, file, probe, may_fail, call, compiles: comes first */
    OP_CLAIM,     /* key: waits until nobody else works on it */
    OP_UNCLAIM,
    OP_FETCH,    /* key, list: brings the entry from the remote store; yes if it did */
    OP_USED,     /* key, list: an entry was taken from the local store */
    OP_STORED,   /* key, list, progress: a new entry is in the store */
    OP_LEASE,    /* tool, target, later, text (why it missed): waits for a core and memory */
    OP_STARTED,  /* process */
    OP_ENDED,    /* cause, peak, seconds, text (the error), may_fail: yes if it must run again */
    OP_REUSED,   /* tool, target */
    OP_PYTHON,   /* limited: the file includes Python's headers */
    OP_TORCH,    /* the file includes torch's headers */
    OP_SAY,      /* text, fatal, cause, refused: each text is shown once */
    OP_EXPLAIN,  /* text: for the log, and for --explain */
    OP_INCLUDES, /* target ("python" or "torch"), text: how the file reaches those headers */
    OP_DONE,     /* how, cuda, python_free, seconds: the call has ended, and has left its inputs */
} Op;

/* How a call got its result. */
typedef enum {
    HOW_STOPPED, /* it has none */
    HOW_STORE,
    HOW_STEPS,
    HOW_COMPILED,
    HOW_WHOLE,
    HOW_LEFT, /* to another shard */
} How;

typedef struct {
    Op op;
    int cell, process;
    const char *file, *tool, *target, *text;
    GStrv later; /* the tool and then the target of each step that waits for this one */
    Digest key;
    Cause cause;
    How how;
    gint64 peak;
    double seconds;
    bool probe;    /* the build is only trying out its compiler */
    bool may_fail; /* a failure is not the cell's */
    bool call;     /* the connection is a call's, and not a step's */
    bool compiles, cuda, python_free, limited, fatal;
    bool refused;  /* the audit would refuse the wheel */
    bool list;     /* the entry is a list of results (store/results.h) */
    bool progress; /* the entry spares a later run some work */
} Message;

/* Sends the message, and returns the answer: no if the other end has gone. */
bool message_ask(OsChannel *channel, const Message *message);
/* NULL when the other end has gone. */
Message *message_receive(OsChannel *channel);
/* False when the other end has gone. */
bool message_answer(OsChannel *channel, bool yes);
/* Frees one that was received. */
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)
