#include "compile/conversation.h"

#include "compile/protocol.h"

typedef struct {
    Server *server;
    OsChannel *channel;
    Client *client;
    json_t *hello, *request;
    char *claim;
    Lease *lease;
    StepName step;
    gint64 started;
} Conversation;

/* Returns the answer's "go". */
typedef bool Handler(Conversation *talk, json_t *message);

static bool flag(const json_t *message, const char *key)
{
    return json_is_true(json_object_get(message, key));
}

static bool on_unclaim(Conversation *talk, G_GNUC_UNUSED json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);

    if (talk->claim) {
        g_hash_table_remove(talk->server->claims, talk->claim);
        g_clear_pointer(&talk->claim, g_free);
        g_cond_broadcast(&talk->server->changed);
    }
    return true;
}

static bool on_claim(Conversation *talk, json_t *message)
{
    Server *server = talk->server;
    g_autoptr(GMutexLocker) locker = server_lock(server);
    const char *key = json_text(message, "key");

    while (g_hash_table_contains(server->claims, key)) {
        if (server->clients->pdata[json_int(talk->hello, "cell")] != talk->client) {
            return false;
        }
        g_cond_wait(&server->changed, &server->mutex);
    }
    talk->claim = g_strdup(key);
    g_hash_table_add(server->claims, talk->claim);
    return true;
}

static bool on_fetch(Conversation *talk, json_t *message)
{
    Digest key;

    if (digest_parse(json_text(message, "key"), &key)) {
        services_fetch(&talk->server->services, &key);
    }
    return true;
}

static bool on_stored(Conversation *talk, json_t *message)
{
    Digest key;

    if (digest_parse(json_text(message, "key"), &key)) {
        services_offer(&talk->server->services, &key);
        g_atomic_int_add(&talk->server->progress, flag(message, "progress"));
    }
    return true;
}

static char *describe_step(const StepName *step)
{
    return g_strdup_printf("%s%s%s of %s", step->tool, *step->target ? " for sm_" : "",
                           step->target, step->file);
}

static StepName step_named(const Conversation *talk, const json_t *step)
{
    return (StepName){talk->server->services.project, json_text(talk->hello, "file"),
                      json_text(step, "tool"), json_text(step, "target")};
}

/* Preparing a file ranks just below the work that it prepares, or else every file would be
 * preprocessed, and lie on the disk, before any is compiled. */
static Lease *lease_for(Conversation *talk)
{
    const Services *services = &talk->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);
    Cost cost = history_expect(services->history, &talk->step);
    double rank = g_str_equal(talk->step.tool, "preprocess") ? -0.001 : cost.seconds;
    size_t i;
    json_t *later;

    json_array_foreach (json_object_get(talk->request, "then"), i, later) {
        StepName name = step_named(talk, later);
        rank += history_expect(services->history, &name).seconds;
    }
    /* Until its dry run is done, nobody knows how long a file is. */
    if (g_str_equal(talk->step.tool, "dryrun")) {
        rank = G_MAXINT;
    }
    return lease_new(services->scheduler, &talk->client->tenant, cost, rank);
}

static bool await_lease(Conversation *talk)
{
    bool go = lease_wait(talk->lease, NULL);

    talk->started = g_get_monotonic_time();
    return go;
}

static bool on_lease(Conversation *talk, json_t *message)
{
    const char *why = json_text(message, "why");

    g_clear_pointer(&talk->lease, lease_free);
    json_decref(talk->request);
    talk->request = json_incref(message);
    talk->step = step_named(talk, message);
    if (why) {
        g_autofree char *name = describe_step(&talk->step);
        (talk->server->services.explain ? job_say : job_log)(talk->client->tenant.job,
                                                             "miss: %s: %s", name, why);
    }
    talk->lease = lease_for(talk);
    return await_lease(talk);
}

static bool on_started(Conversation *talk, json_t *message)
{
    lease_watch(talk->lease, (int)json_int(message, "process"));
    return true;
}

/* A build tool that runs calls side by side would wait hours for the others before it failed.
 * One that runs a single call may be trying out the compiler, and can decide for itself. */
static void note_failure(Conversation *talk, const Ending *ending, const char *error)
{
    Client *client = talk->client;
    g_autofree char *name = describe_step(&talk->step);

    if (flag(talk->hello, "probe") || !job_continues(client->tenant.job, NULL)) {
        return;
    }
    /* What a step had printed when it was ended from outside says nothing of why. */
    if (ending->cause == CAUSE_TIME || ending->cause == CAUSE_MEMORY) {
        error = "";
    }
    tally_fail(&client->tally, ending->cause,
               g_strdup_printf("%s in %s%s%s%s%s", cause_name(ending->cause), name,
                               ending->note ? ": " : "", ending->note ? ending->note : "",
                               *error ? "\n" : "", error));
    if (client->tally.calls_open > 1) {
        g_atomic_int_set(&client->tenant.job->cancelled, 1);
    }
}

static void account(Conversation *talk, const Ending *ending, json_t *message)
{
    const Services *services = &talk->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);
    double seconds = json_number_value(json_object_get(message, "seconds"));
    Cost known = history_expect(services->history, &talk->step);
    Tally *tally = &talk->client->tally;

    tally_step(tally, talk->step.tool, ending->again ? "stopped" : "ran", seconds, ending->peak);
    tally_file_seconds(tally, talk->step.file, seconds);
    if (services->trace) {
        trace_step(services->trace, talk->client->id, &talk->step, talk->started, ending->peak);
    }
    if (ending->cause == CAUSE_NONE && !flag(talk->hello, "probe")) {
        history_record(services->history, &talk->step, (Cost){seconds, ending->peak});
    } else if (ending->cause == CAUSE_MEMORY && ending->peak > known.peak) {
        history_record(services->history, &talk->step, (Cost){known.seconds, ending->peak});
    }
    if (ending->cause != CAUSE_NONE && !ending->again) {
        note_failure(talk, ending, json_text(message, "error"));
    }
}

static bool on_ended(Conversation *talk, json_t *message)
{
    Ending ending = {.cause = (Cause)json_int(message, "cause"), .peak = json_int(message, "peak")};
    const Job *job = talk->client->tenant.job;

    lease_end(talk->lease, &ending);
    account(talk, &ending, message);
    if (ending.again && job_continues(job, NULL)) {
        g_autofree char *name = describe_step(&talk->step);
        job_say(job, "%s %s", name, ending.note);
    }
    g_free(ending.note);
    return ending.again && await_lease(talk);
}

static bool on_reused(Conversation *talk, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);

    tally_step(&talk->client->tally, json_text(message, "tool"), "reused", 0, 0);
    return true;
}

static bool on_python(Conversation *talk, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);
    json_t *file = tally_file(&talk->client->tally, json_text(talk->hello, "file"));

    json_object_set_new(file, "python_headers", json_true());
    if (!flag(message, "limited")) {
        g_atomic_int_set(&talk->client->bound_to_python, 1);
    }
    return true;
}

static bool on_say(Conversation *talk, json_t *message)
{
    Client *client = talk->client;

    if (!flag(message, "fatal")) {
        job_say(client->tenant.job, "%s", json_text(message, "text"));
        return true;
    }
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);
    if (job_continues(client->tenant.job, NULL)) {
        tally_fail(&client->tally, (Cause)json_int(message, "cause"),
                   g_strdup(json_text(message, "text")));
    }
    g_atomic_int_set(&client->tenant.job->cancelled, 1);
    return true;
}

static bool on_done(Conversation *talk, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(talk->server);
    Tally *tally = &talk->client->tally;
    const char *file = json_text(talk->hello, "file");

    if (!flag(talk->hello, "probe")) {
        json_object_set(tally_file(tally, file), "how", json_object_get(message, "how"));
        tally_file_seconds(tally, file, json_number_value(json_object_get(message, "seconds")));
        tally->cuda_files += flag(message, "cuda");
        tally->untracked |= flag(message, "untracked");
    }
    return true;
}

static bool answer(Conversation *talk, json_t *message)
{
    static const struct {
        const char *op;
        Handler *handle;
    } handlers[] = {
        {"claim", on_claim},   {"unclaim", on_unclaim}, {"fetch", on_fetch}, {"stored", on_stored},
        {"lease", on_lease},   {"started", on_started}, {"ended", on_ended}, {"reused", on_reused},
        {"python", on_python}, {"say", on_say},         {"done", on_done},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++) {
        if (g_strcmp0(json_text(message, "op"), handlers[i].op) == 0) {
            return handlers[i].handle(talk, message);
        }
    }
    return false;
}

static bool greet(Conversation *talk)
{
    Server *server = talk->server;

    talk->hello = protocol_receive(talk->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    guint64 number = json_int(talk->hello, "cell");
    if (json_text(talk->hello, "file") && number < server->clients->len) {
        talk->client = server->clients->pdata[number];
    }
    if (!talk->client) {
        return false;
    }
    talk->client->connections++;
    if (flag(talk->hello, "call")) {
        talk->client->tally.calls_open++;
        scheduler_settle(server->services.scheduler, &talk->client->tenant);
    }
    if (flag(talk->hello, "compiles") && !flag(talk->hello, "probe")) {
        tally_file(&talk->client->tally, json_text(talk->hello, "file"));
    }
    return true;
}

static void part(Conversation *talk)
{
    Server *server = talk->server;

    g_clear_pointer(&talk->lease, lease_free);
    on_unclaim(talk, NULL);
    os_channel_free(talk->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    if (talk->client) {
        talk->client->connections--;
        talk->client->tally.calls_open -= flag(talk->hello, "call");
    }
    json_decref(talk->hello);
    json_decref(talk->request);
    g_free(talk);
    server->conversations--;
    g_cond_broadcast(&server->changed);
}

static void *serve(void *data)
{
    Conversation *talk = data;
    bool known = greet(talk);
    bool go = known;

    while (protocol_send(talk->channel, json_pack("{sb}", "go", go)) && known) {
        g_autoptr(json_t) message = protocol_receive(talk->channel);
        if (!message) {
            break;
        }
        go = answer(talk, message);
    }
    part(talk);
    return NULL;
}

void conversation_start(Server *server, OsChannel *channel)
{
    g_autoptr(GMutexLocker) locker = server_lock(server);
    Conversation talk = {.server = server, .channel = channel};

    server->conversations++;
    g_thread_unref(g_thread_new("shim", serve, g_memdup2(&talk, sizeof talk)));
}
