#include "compile/handlers.h"

#include "base/words.h"

typedef struct {
    Server *server;
    OsChannel *channel;
    Client *client;
    Message *hello;
    Message *received; /* the one being answered; a handler may take it */
    Message *request;  /* for the lease */
    bool done;
    char *claim;
    Lease *lease;
    StepName step;
    gint64 started;
} Connection;

/* Returns the answer. */
typedef bool Handler(Connection *connection, const Message *message);

static bool on_unclaim(Connection *connection, G_GNUC_UNUSED const Message *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);

    if (connection->claim) {
        g_hash_table_remove(connection->server->claims, connection->claim);
        g_clear_pointer(&connection->claim, g_free);
        g_cond_broadcast(&connection->server->changed);
    }
    return true;
}

static bool on_claim(Connection *connection, const Message *message)
{
    Server *server = connection->server;
    g_autoptr(GMutexLocker) locker = server_lock(server);
    const char *key = message->key.hex;

    while (g_hash_table_contains(server->claims, key)) {
        if (server->clients->pdata[connection->hello->cell] != connection->client) {
            return false;
        }
        g_cond_wait(&server->changed, &server->mutex);
    }
    connection->claim = g_strdup(key);
    g_hash_table_add(server->claims, connection->claim);
    return true;
}

static bool on_fetch(Connection *connection, const Message *message)
{
    Remote *remote = connection->server->services.remote;

    return (message->list ? remote_fetch_list : remote_fetch)(remote, &message->key);
}

static bool on_used(Connection *connection, const Message *message)
{
    remote_offer(connection->server->services.remote, &message->key, message->list);
    return true;
}

static bool on_stored(Connection *connection, const Message *message)
{
    remote_send(connection->server->services.remote, &message->key, message->list);
    g_atomic_int_add(&connection->server->progress, message->progress);
    return true;
}

static char *describe_step(const StepName *step)
{
    return g_strdup_printf("%s%s%s of %s", step->tool, *step->target ? " for sm_" : "",
                           step->target, step->file);
}

static StepName step_named(const Connection *connection, const char *tool, const char *target)
{
    return (StepName){connection->client->project, connection->hello->file, tool, target};
}

/* Preparing a file takes its turn just after the longest step that it prepares, or else every file
 * would be preprocessed, and lie on the disk, before any is compiled. */
static Lease *lease_for(Connection *connection)
{
    const Services *services = &connection->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);
    Cost cost = history_expect(services->history, &connection->step);
    double rank = cost.seconds, longest = 0;

    for (char **later = connection->request->later; later[0] && later[1]; later += 2) {
        StepName name = step_named(connection, later[0], later[1]);
        double seconds = history_expect(services->history, &name).seconds;
        rank += seconds;
        longest = MAX(longest, seconds);
    }
    /* Until its dry run is done, nobody knows how long a file is. */
    if (g_str_equal(connection->step.tool, "dryrun")) {
        rank = G_MAXINT;
    }
    Lease *lease = lease_new(services->scheduler, &connection->client->tenant, cost, rank);
    if (g_str_equal(connection->step.tool, "preprocess")) {
        lease_set_priority(lease, longest - 0.001);
    }
    if (!history_knows(services->history, &connection->step)) {
        lease_mark_guessed(lease);
    }
    return lease;
}

static bool await_lease(Connection *connection)
{
    bool go = lease_wait(connection->lease, NULL);

    connection->started = g_get_monotonic_time();
    return go;
}

static bool on_explain(Connection *connection, const Message *message)
{
    (connection->server->services.explain ? job_say : job_log)(connection->client->tenant.job, "%s",
                                                               message->text);
    return true;
}

static bool on_lease(Connection *connection, const Message *message)
{
    const char *why = message->text;

    g_clear_pointer(&connection->lease, lease_free);
    g_clear_pointer(&connection->request, message_free);
    connection->request = g_steal_pointer(&connection->received);
    connection->step = step_named(connection, message->tool, message->target);
    if (why) {
        g_autofree char *name = describe_step(&connection->step);
        g_autofree char *text = g_strdup_printf("miss: %s: %s", name, why);
        on_explain(connection, &(Message){.text = text});
    }
    connection->lease = lease_for(connection);
    return await_lease(connection);
}

static bool on_started(Connection *connection, const Message *message)
{
    lease_watch(connection->lease, message->process);
    return true;
}

/* A build tool that runs calls side by side would wait hours for the others before it failed.
 * One that runs a single call may be trying out the compiler, and can decide for itself. */
static void note_failure(Connection *connection, const Ending *ending, const char *error)
{
    Client *client = connection->client;
    g_autofree char *name = describe_step(&connection->step);

    if (connection->hello->probe || !job_continues(client->tenant.job, NULL)) {
        return;
    }
    /* What a step had printed when it was ended from outside says nothing of why. */
    if (ending->cause == CAUSE_TIME || ending->cause == CAUSE_MEMORY) {
        error = "";
    }
    bool kept =
        tally_fail(&client->tally, ending->cause,
                   g_strdup_printf("%s in %s%s%s%s%s", cause_name(ending->cause), name,
                                   ending->note ? ": " : "", ending->note ? ending->note : "",
                                   *error ? "\n" : "", error));
    if (client->tally.calls_open > 1) {
        g_atomic_int_set(&client->tenant.job->cancelled, 1);
    } else if (kept && ending->cause == CAUSE_SOURCE) {
        client->tally.doubt.file = g_strdup(connection->hello->file);
    }
}

static void account(Connection *connection, const Ending *ending, const Message *message)
{
    const Services *services = &connection->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);
    double seconds = message->seconds;
    Cost known = history_expect(services->history, &connection->step);
    Tally *tally = &connection->client->tally;

    tally_step(tally, connection->step.tool, ending->again ? STEP_STOPPED : STEP_RAN, seconds,
               ending->peak);
    tally_file_seconds(tally, connection->step.file, seconds);
    if (services->trace) {
        trace_step(services->trace, connection->client->id, &connection->step, connection->started,
                   ending->peak);
    }
    if (ending->cause == CAUSE_NONE && !connection->hello->probe) {
        history_record(services->history, &connection->step, (Cost){seconds, ending->peak});
    } else if (ending->cause == CAUSE_MEMORY && ending->peak > known.peak) {
        history_record(services->history, &connection->step, (Cost){known.seconds, ending->peak});
    }
    bool expected =
        ending->cause == CAUSE_SOURCE && (message->may_fail || connection->hello->may_fail);
    if (ending->cause != CAUSE_NONE && !ending->again && !expected) {
        note_failure(connection, ending, message->text ?: "");
    }
}

static bool on_ended(Connection *connection, const Message *message)
{
    Ending ending = {.cause = message->cause, .peak = message->peak};
    const Job *job = connection->client->tenant.job;

    lease_end(connection->lease, &ending);
    account(connection, &ending, message);
    if (ending.again && job_continues(job, NULL)) {
        g_autofree char *name = describe_step(&connection->step);
        job_say(job, "%s %s", name, ending.note);
    }
    g_free(ending.note);
    return ending.again && await_lease(connection);
}

static bool on_reused(Connection *connection, const Message *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);
    StepName step = step_named(connection, message->tool, message->target ?: "");
    const History *history = connection->server->services.history;

    tally_step(&connection->client->tally, message->tool, STEP_REUSED, 0, 0);
    if (history_knows(history, &step) && !connection->hello->probe) {
        tally_file(&connection->client->tally, step.file)->spared_seconds +=
            history_expect(history, &step).seconds;
    }
    return true;
}

static bool on_includes(Connection *connection, const Message *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);

    if (!connection->hello->probe) {
        FileTally *file = tally_file(&connection->client->tally, connection->hello->file);
        char **chain =
            g_strcmp0(message->target, "python") == 0 ? &file->to_python : &file->to_torch;
        *chain = *chain ?: g_strdup(message->text);
    }
    return true;
}

static bool on_python(Connection *connection, const Message *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);

    if (connection->hello->probe) {
        return true;
    }
    tally_file(&connection->client->tally, connection->hello->file)->python_headers = true;
    if (!message->limited) {
        g_atomic_int_set(&connection->client->bound_to_python, 1);
    }
    return true;
}

static bool on_torch(Connection *connection, const Message *message G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);

    if (!connection->hello->probe) {
        tally_file(&connection->client->tally, connection->hello->file)->torch_headers = true;
    }
    return true;
}

static bool on_say(Connection *connection, const Message *message)
{
    Client *client = connection->client;
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);

    if (!message->fatal) {
        if (!words_contain(client->tally.said, message->text)) {
            words_add(client->tally.said, message->text);
            job_say(client->tenant.job, "%s", message->text);
        }
        return true;
    }
    if (job_continues(client->tenant.job, NULL) &&
        tally_fail(&client->tally, message->cause, g_strdup(message->text))) {
        client->tally.refused = message->refused;
    }
    g_atomic_int_set(&client->tenant.job->cancelled, 1);
    return true;
}

static bool on_done(Connection *connection, const Message *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(connection->server);
    Tally *tally = &connection->client->tally;

    connection->done = true;
    if (connection->hello->compiles && !connection->hello->probe) {
        FileTally *file = tally_file(tally, connection->hello->file);
        file->how = message->how;
        file->python_free |= message->python_free;
        file->cpu_seconds += message->seconds;
        tally->cuda_files += message->cuda && message->how != HOW_STOPPED;
    }
    return true;
}

static bool answer(Connection *connection)
{
    static Handler *const handlers[] = {
        [OP_CLAIM] = on_claim,     [OP_UNCLAIM] = on_unclaim, [OP_FETCH] = on_fetch,
        [OP_USED] = on_used,       [OP_STORED] = on_stored,   [OP_LEASE] = on_lease,
        [OP_STARTED] = on_started, [OP_ENDED] = on_ended,     [OP_REUSED] = on_reused,
        [OP_PYTHON] = on_python,   [OP_TORCH] = on_torch,     [OP_SAY] = on_say,
        [OP_DONE] = on_done,       [OP_EXPLAIN] = on_explain, [OP_INCLUDES] = on_includes,
    };
    size_t op = connection->received->op;
    bool yes = op < G_N_ELEMENTS(handlers) && handlers[op] &&
               handlers[op](connection, connection->received);

    g_clear_pointer(&connection->received, message_free);
    return yes;
}

static bool greet(Connection *connection)
{
    Server *server = connection->server;

    connection->hello = message_receive(connection->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    if (connection->hello && connection->hello->file &&
        (guint)connection->hello->cell < server->clients->len) {
        connection->client = server->clients->pdata[connection->hello->cell];
    }
    if (!connection->client) {
        return false;
    }
    connection->client->connections++;
    if (connection->hello->call) {
        connection->client->tally.calls_open++;
        connection->client->tally.doubt.calls_followed = true;
        scheduler_settle(server->services.scheduler, &connection->client->tenant);
    }
    if (connection->hello->compiles && !connection->hello->probe) {
        tally_file(&connection->client->tally, connection->hello->file);
    }
    return true;
}

static void part(Connection *connection)
{
    Server *server = connection->server;

    g_clear_pointer(&connection->lease, lease_free);
    on_unclaim(connection, NULL);
    os_channel_free(connection->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    if (connection->client) {
        connection->client->connections--;
        connection->client->tally.calls_open -= connection->hello->call;
        connection->client->tally.calls_lost += connection->hello->call && !connection->done;
    }
    g_clear_pointer(&connection->hello, message_free);
    g_clear_pointer(&connection->request, message_free);
    g_free(connection);
    server->connections--;
    g_cond_broadcast(&server->changed);
}

static void *serve(void *data)
{
    Connection *connection = data;
    bool known = greet(connection);
    bool go = known;

    while (message_answer(connection->channel, go) && known &&
           (connection->received = message_receive(connection->channel))) {
        go = answer(connection);
    }
    part(connection);
    return NULL;
}

void handlers_serve(Server *server, OsChannel *channel)
{
    g_autoptr(GMutexLocker) locker = server_lock(server);
    Connection connection = {.server = server, .channel = channel};

    server->connections++;
    g_thread_unref(g_thread_new("shim", serve, g_memdup2(&connection, sizeof connection)));
}
