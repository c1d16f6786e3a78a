/* The shim's side of compile/protocol.h. */
#pragma once

#include "compile/protocol.h"
#include "os/process.h"
#include "shim/call.h"

typedef struct {
    const Setup *setup;
    const Call *call;
    const char *file; /* what people and the history call it */
    OsChannel *channel;
} Talk;

/* A call has one connection, and each of its steps another. */
Talk *talk_open(const Setup *setup, const Call *call, const char *file, GError **error);
Talk *talk_open_step(const Talk *parent, GError **error);
void talk_free(Talk *talk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Talk, talk_free)

/* Takes the message, which may be NULL. Returns the answer's "go"; false if the run has ended. */
bool talk_ask(const Talk *talk, const char *op, json_t *message);
bool talk_about(const Talk *talk, const char *op, const Digest *key);
/* Looks in the store, and then through the run in the remote. As store_get. */
char *talk_get(const Talk *talk, const Digest *key, char *const *files);
/* As store_put. `progress` says that the entry spares a later run some work. */
bool talk_put(const Talk *talk, const Digest *key, const char *text, char *const *files,
              bool progress, GError **error);

/* Runs a program under a lease, again for as long as the run says so. Takes `request`, the lease
 * message. Returns its exit code, with what it printed in *output; that is standard error alone
 * when the spawn has an `output` of its own. */
int talk_run(const Talk *talk, json_t *request, OsSpawn spawn, char **output);
json_t *lease_request(const char *tool, const char *target, const char *why);

/* Fails the cell for a fault of the shim's own, such as a store that cannot be written. */
void talk_fail(const Talk *talk, const GError *error);
