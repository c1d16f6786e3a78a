/* The shim's side of protocol/messages.h. */
#pragma once

#include "protocol/messages.h"
#include "shim/call.h"

typedef struct {
    const ShimConfig *config;
    const Call *call;
    const char *file; /* what people and the history call it */
    OsChannel *channel;
} ShimClient;

/* A call has one connection, and each of its steps another. */
ShimClient *client_open(const ShimConfig *config, const Call *call, GError **error);
ShimClient *client_open_step(const ShimClient *parent, GError **error);
void client_free(ShimClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShimClient, client_free)

/* Returns the answer; no if the run has ended. */
bool client_ask(const ShimClient *client, Message message);
/* Looks in the store, and then through the run in the remote. As store_get. */
char *client_get(const ShimClient *client, const Digest *key, char *const *files);
/* As store_put. `progress` says that the entry spares a later run some work. */
bool client_put(const ShimClient *client, const Digest *key, const char *text, char *const *files,
                bool progress, GError **error);

/* Tells the run if Python's headers are among the files. Another Python's
 * call then need not wait. */
void client_note_python(const ShimClient *client, const GPtrArray *files);
/* The same for torch's, which only the report has. */
void client_note_torch(const ShimClient *client, const GPtrArray *files);
/* Fails the cell for a fault of the shim's own, such as a store that cannot be written. */
void client_fail(const ShimClient *client, const GError *error);
