#include "shim/client.h"

#include "base/path.h"
#include "shim/python_names.h"
#include "store/store.h"

static ShimClient *greet(ShimClient fields, bool call, GError **error)
{
    fields.channel = os_connect(fields.config->address, error);
    if (!fields.channel) {
        return NULL;
    }
    g_autoptr(ShimClient) client = g_memdup2(&fields, sizeof fields);
    if (!client_ask(client,
                    (Message){OP_HELLO, .cell = client->config->cell, .file = client->file,
                              .probe = client->call->probe, .may_fail = client->call->may_fail,
                              .call = call, .compiles = client->call->kind != CALL_LINK})) {
        error_set(error, STATUS_FAILED, "the build has ended");
        return NULL;
    }
    return g_steal_pointer(&client);
}

ShimClient *client_open(const ShimConfig *config, const Call *call, GError **error)
{
    return greet((ShimClient){config, call, call_file(call, config), NULL}, true, error);
}

ShimClient *client_open_step(const ShimClient *parent, GError **error)
{
    return greet(*parent, false, error);
}

void client_free(ShimClient *client)
{
    os_channel_free(client->channel);
    g_free(client);
}

bool client_ask(const ShimClient *client, Message message)
{
    return message_ask(client->channel, &message);
}

char *client_get(const ShimClient *client, const Digest *key, char *const *files)
{
    char *text = store_get(client->config->store, key, files);

    if (client->config->has_remote &&
        client_ask(client, (Message){text ? OP_USED : OP_FETCH, .key = *key}) && !text) {
        return store_get(client->config->store, key, files);
    }
    return text;
}

bool client_put(const ShimClient *client, const Digest *key, const char *text, char *const *files,
                bool progress, GError **error)
{
    if (!store_put(client->config->store, key, text, files, error)) {
        return false;
    }
    client_ask(client, (Message){OP_STORED, .key = *key, .progress = progress});
    return true;
}

void client_note_python(const ShimClient *client, const GPtrArray *files)
{
    if (python_names_reached(files)) {
        g_autofree char *arguments = words_join(client->call->arguments, " ");
        client_ask(client,
                   (Message){OP_PYTHON, .limited = strstr(arguments, "-D Py_LIMITED_API") != NULL});
        client_ask(client, (Message){.op = OP_UNCLAIM});
    }
}

void client_note_torch(const ShimClient *client, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        if (path_below(files->pdata[i], "torch")) {
            client_ask(client, (Message){.op = OP_TORCH});
            return;
        }
    }
}

void client_fail(const ShimClient *client, const GError *error)
{
    bool full = cause_of(&(OsExit){.code = 1}, error->message, G_MAXINT64) == CAUSE_DISK;
    g_autofree char *text =
        g_strdup_printf("%s%s: %s", full ? "full disk at " : "", client->file, error->message);

    client_ask(client, (Message){OP_SAY, .text = text, .fatal = true,
                                 .cause = full ? CAUSE_DISK : CAUSE_NONE});
}
