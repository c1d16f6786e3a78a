#include "shim/talk.h"

#include "base/files.h"
#include "compile/cause.h"
#include "os/fs.h"
#include "store/store.h"

enum {
    DISK_LOOK_MILLISECONDS = 50
};

static Talk *greet(Talk fields, bool call, GError **error)
{
    fields.channel = os_connect(fields.setup->address, error);
    if (!fields.channel) {
        return NULL;
    }
    g_autoptr(Talk) talk = g_memdup2(&fields, sizeof fields);
    if (!talk_ask(talk, "hello",
                  json_pack("{si so sb sb sb}", "cell", talk->setup->cell, "file",
                            json_from_text(talk->file), "probe", call_is_probe(talk->call), "call",
                            call, "compiles", talk->call->kind != CALL_LINK))) {
        error_set(error, STATUS_FAILED, "the build has ended");
        return NULL;
    }
    return g_steal_pointer(&talk);
}

Talk *talk_open(const Setup *setup, const Call *call, const char *file, GError **error)
{
    return greet((Talk){setup, call, file, NULL}, true, error);
}

Talk *talk_open_step(const Talk *parent, GError **error)
{
    return greet(*parent, false, error);
}

void talk_free(Talk *talk)
{
    os_channel_free(talk->channel);
    g_free(talk);
}

bool talk_ask(const Talk *talk, const char *op, json_t *message)
{
    json_t *whole = message ? message : json_object();

    json_object_set_new(whole, "op", json_string(op));
    g_autoptr(json_t) answer =
        protocol_send(talk->channel, whole) ? protocol_receive(talk->channel) : NULL;
    return json_is_true(json_object_get(answer, "go"));
}

bool talk_about(const Talk *talk, const char *op, const Digest *key)
{
    return talk_ask(talk, op, json_pack("{ss}", "key", key->hex));
}

char *talk_get(const Talk *talk, const Digest *key, char *const *files)
{
    char *text = store_get(talk->setup->store, key, files);

    return text || !talk_about(talk, "fetch", key) ? text
                                                   : store_get(talk->setup->store, key, files);
}

bool talk_put(const Talk *talk, const Digest *key, const char *text, char *const *files,
              bool progress, GError **error)
{
    if (!store_put(talk->setup->store, key, text, files, error)) {
        return false;
    }
    talk_ask(talk, "stored", json_pack("{ss sb}", "key", key->hex, "progress", progress));
    return true;
}

json_t *lease_request(const char *tool, const char *target, const char *why)
{
    return json_pack("{ss ss so}", "tool", tool, "target", target, "why", json_from_text(why));
}

/* Free space does not show a quota. */
static bool can_write(const char *folder)
{
    static const char block[8192];
    g_autofree char *name = g_uuid_string_random();
    g_autoptr(Scratch) path = g_build_filename(folder, name, NULL);

    return file_write(path, block, sizeof block, NULL);
}

/* Returns the least free space that it saw meanwhile. */
static gint64 await_end(OsProcess *process, const char *scratch, OsExit *end)
{
    gint64 least = G_MAXINT64;

    for (bool ended = false; !ended;) {
        ended = os_process_wait(process, DISK_LOOK_MILLISECONDS, end);
        gint64 now = os_free_disk(scratch);
        least = MIN(least, now);
    }
    return can_write(scratch) ? least : 0;
}

static OsExit run_once(const Talk *talk, OsSpawn spawn, char **output, gint64 *free_disk)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FILE) printed = os_temporary_file(&error);
    OsExit end = {.code = 127};

    spawn.errors = printed;
    spawn.output = spawn.output ? spawn.output : printed;
    g_autoptr(OsProcess) process = printed ? os_process_start(&spawn, &error) : NULL;
    if (!process) {
        *output = g_strdup_printf("error: %s\n", error->message);
        return end;
    }
    talk_ask(talk, "started", json_pack("{si}", "process", os_process_id(process)));
    *free_disk = await_end(process, talk->setup->scratch, &end);
    *output = file_read_stream(printed);
    return end;
}

int talk_run(const Talk *talk, json_t *request, OsSpawn spawn, char **output)
{
    bool go = talk_ask(talk, "lease", request);
    OsExit end = {.code = 1};

    *output = g_strdup("");
    while (go) {
        g_free(*output);
        gint64 free_disk = G_MAXINT64;
        end = run_once(talk, spawn, output, &free_disk);
        Cause cause = cause_of(&end, *output, free_disk);
        end.code = end.code != 0 ? end.code : cause != CAUSE_NONE;
        g_autofree char *error = cause == CAUSE_NONE ? g_strdup("") : cause_first_error(*output);
        go =
            talk_ask(talk, "ended",
                     json_pack("{si sI sf so}", "cause", cause, "peak", (json_int_t)end.peak_memory,
                               "seconds", end.cpu_seconds, "error", json_from_text(error)));
    }
    return end.code;
}

void talk_fail(const Talk *talk, const GError *error)
{
    bool full = cause_of(&(OsExit){.code = 1}, error->message, G_MAXINT64) == CAUSE_DISK;
    g_autofree char *text =
        g_strdup_printf("%s%s: %s", full ? "full disk at " : "", talk->file, error->message);

    talk_ask(talk, "say",
             json_pack("{so sb si}", "text", json_from_text(text), "fatal", true, "cause",
                       full ? CAUSE_DISK : CAUSE_NONE));
}
