#include "compile/server.h"

#include "base/files.h"
#include "compile/protocol.h"
#include "store/store.h"

struct Server {
    Services services;
    char *address;
    OsListener *listener;
    GThread *acceptor;
    GMutex mutex;
    GCond changed;
    GPtrArray *clients; /* by number; NULL once dismissed */
    GHashTable *claims;
    int sessions;
    gint progress;
};

typedef struct {
    Server *server;
    OsChannel *channel;
    Client *client;
    json_t *hello, *request;
    char *claim;
    Lease *lease;
    StepName step;
    gint64 started;
} Session;

/* Returns the answer's "go". */
typedef bool Handler(Session *session, json_t *message);

static bool flag(const json_t *message, const char *key)
{
    return json_is_true(json_object_get(message, key));
}

GMutexLocker *server_lock(Server *server)
{
    return g_mutex_locker_new(&server->mutex);
}

static bool on_unclaim(Session *session, G_GNUC_UNUSED json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(session->server);

    if (session->claim) {
        g_hash_table_remove(session->server->claims, session->claim);
        g_clear_pointer(&session->claim, g_free);
        g_cond_broadcast(&session->server->changed);
    }
    return true;
}

static bool on_claim(Session *session, json_t *message)
{
    Server *server = session->server;
    g_autoptr(GMutexLocker) locker = server_lock(server);
    const char *key = json_text(message, "key");

    while (g_hash_table_contains(server->claims, key)) {
        if (server->clients->pdata[json_int(session->hello, "cell")] != session->client) {
            return false;
        }
        g_cond_wait(&server->changed, &server->mutex);
    }
    session->claim = g_strdup(key);
    g_hash_table_add(server->claims, session->claim);
    return true;
}

void services_fetch(const Services *services, const Digest *key)
{
    g_autofree char *path = store_path(services->store, key);

    if (services->remote && file_size(path) < 0) {
        g_autoptr(Scratch) temporary = store_temporary_path(services->store);
        if (folder_make_parent(temporary, NULL) && remote_get(services->remote, key, temporary)) {
            file_rename(temporary, path, NULL);
        }
    }
}

void services_offer(const Services *services, const Digest *key)
{
    g_autofree char *path = store_path(services->store, key);

    if (services->remote) {
        remote_put(services->remote, key, path);
    }
}

static bool on_fetch(Session *session, json_t *message)
{
    Digest key;

    if (digest_parse(json_text(message, "key"), &key)) {
        services_fetch(&session->server->services, &key);
    }
    return true;
}

static bool on_stored(Session *session, json_t *message)
{
    Digest key;

    if (digest_parse(json_text(message, "key"), &key)) {
        services_offer(&session->server->services, &key);
        g_atomic_int_add(&session->server->progress, flag(message, "progress"));
    }
    return true;
}

static char *describe_step(const StepName *step)
{
    return g_strdup_printf("%s%s%s of %s", step->tool, *step->target ? " for sm_" : "",
                           step->target, step->file);
}

static StepName step_named(const Session *session, const json_t *step)
{
    return (StepName){session->server->services.project, json_text(session->hello, "file"),
                      json_text(step, "tool"), json_text(step, "target")};
}

/* Preparing a file ranks just below the work that it prepares, or else every file would be
 * preprocessed, and lie on the disk, before any is compiled. */
static Lease *lease_for(Session *session)
{
    const Services *services = &session->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(session->server);
    Cost cost = history_expect(services->history, &session->step);
    double rank = g_str_equal(session->step.tool, "preprocess") ? -0.001 : cost.seconds;
    size_t i;
    json_t *later;

    json_array_foreach (json_object_get(session->request, "then"), i, later) {
        StepName name = step_named(session, later);
        rank += history_expect(services->history, &name).seconds;
    }
    /* Until its dry run is done, nobody knows how long a file is. */
    if (g_str_equal(session->step.tool, "dryrun")) {
        rank = G_MAXINT;
    }
    return lease_new(services->scheduler, &session->client->tenant, cost, rank);
}

static bool await_lease(Session *session)
{
    bool go = lease_wait(session->lease, NULL);

    session->started = g_get_monotonic_time();
    return go;
}

static bool on_lease(Session *session, json_t *message)
{
    const char *why = json_text(message, "why");

    g_clear_pointer(&session->lease, lease_free);
    json_decref(session->request);
    session->request = json_incref(message);
    session->step = step_named(session, message);
    if (why) {
        g_autofree char *name = describe_step(&session->step);
        (session->server->services.explain ? job_say : job_log)(session->client->tenant.job,
                                                                "miss: %s: %s", name, why);
    }
    session->lease = lease_for(session);
    return await_lease(session);
}

static bool on_started(Session *session, json_t *message)
{
    lease_watch(session->lease, (int)json_int(message, "process"));
    return true;
}

/* A build tool that runs calls side by side would wait hours for the others before it failed.
 * One that runs a single call may be trying out the compiler, and can decide for itself. */
static void note_failure(Session *session, const Ending *ending, const char *error)
{
    Client *client = session->client;
    g_autofree char *name = describe_step(&session->step);

    if (flag(session->hello, "probe") || !job_continues(client->tenant.job, NULL)) {
        return;
    }
    tally_fail(&client->tally, ending->cause,
               g_strdup_printf("%s in %s%s%s%s%s", cause_name(ending->cause), name,
                               ending->note ? ": " : "", ending->note ? ending->note : "",
                               *error ? "\n" : "", error));
    if (client->tally.calls_open > 1) {
        g_atomic_int_set(&client->tenant.job->cancelled, 1);
    }
}

static void account(Session *session, const Ending *ending, json_t *message)
{
    const Services *services = &session->server->services;
    g_autoptr(GMutexLocker) locker = server_lock(session->server);
    double seconds = json_number_value(json_object_get(message, "seconds"));
    Cost known = history_expect(services->history, &session->step);
    Tally *tally = &session->client->tally;

    tally_step(tally, session->step.tool, ending->again ? "stopped" : "ran", seconds, ending->peak);
    tally_file_seconds(tally, session->step.file, seconds);
    if (services->trace) {
        trace_step(services->trace, session->client->id, &session->step, session->started,
                   ending->peak);
    }
    if (ending->cause == CAUSE_NONE && !flag(session->hello, "probe")) {
        history_record(services->history, &session->step, (Cost){seconds, ending->peak});
    } else if (ending->cause == CAUSE_MEMORY && ending->peak > known.peak) {
        history_record(services->history, &session->step, (Cost){known.seconds, ending->peak});
    }
    if (ending->cause != CAUSE_NONE && !ending->again) {
        note_failure(session, ending, json_text(message, "error"));
    }
}

static bool on_ended(Session *session, json_t *message)
{
    Ending ending = {.cause = (Cause)json_int(message, "cause"), .peak = json_int(message, "peak")};
    const Job *job = session->client->tenant.job;

    lease_end(session->lease, &ending);
    account(session, &ending, message);
    if (ending.again && job_continues(job, NULL)) {
        g_autofree char *name = describe_step(&session->step);
        job_say(job, "%s %s", name, ending.note);
    }
    g_free(ending.note);
    return ending.again && await_lease(session);
}

static bool on_reused(Session *session, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(session->server);

    tally_step(&session->client->tally, json_text(message, "tool"), "reused", 0, 0);
    return true;
}

static bool on_python(Session *session, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(session->server);
    json_t *file = tally_file(&session->client->tally, json_text(session->hello, "file"));

    json_object_set_new(file, "python_headers", json_true());
    if (!flag(message, "limited")) {
        g_atomic_int_set(&session->client->bound_to_python, 1);
    }
    return true;
}

static bool on_say(Session *session, json_t *message)
{
    Client *client = session->client;

    if (!flag(message, "fatal")) {
        job_say(client->tenant.job, "%s", json_text(message, "text"));
        return true;
    }
    g_autoptr(GMutexLocker) locker = server_lock(session->server);
    if (job_continues(client->tenant.job, NULL)) {
        tally_fail(&client->tally, (Cause)json_int(message, "cause"),
                   g_strdup(json_text(message, "text")));
    }
    g_atomic_int_set(&client->tenant.job->cancelled, 1);
    return true;
}

static bool on_done(Session *session, json_t *message)
{
    g_autoptr(GMutexLocker) locker = server_lock(session->server);
    Tally *tally = &session->client->tally;
    const char *file = json_text(session->hello, "file");

    if (!flag(session->hello, "probe")) {
        json_object_set(tally_file(tally, file), "how", json_object_get(message, "how"));
        tally_file_seconds(tally, file, json_number_value(json_object_get(message, "seconds")));
        tally->cuda_files += flag(message, "cuda");
        tally->untracked |= flag(message, "untracked");
    }
    return true;
}

static bool answer(Session *session, json_t *message)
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
            return handlers[i].handle(session, message);
        }
    }
    return false;
}

static bool greet(Session *session)
{
    Server *server = session->server;

    session->hello = protocol_receive(session->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    guint64 number = json_int(session->hello, "cell");
    if (json_text(session->hello, "file") && number < server->clients->len) {
        session->client = server->clients->pdata[number];
    }
    if (!session->client) {
        return false;
    }
    session->client->connections++;
    if (flag(session->hello, "call")) {
        session->client->tally.calls_open++;
        scheduler_settle(server->services.scheduler, &session->client->tenant);
    }
    if (flag(session->hello, "compiles") && !flag(session->hello, "probe")) {
        tally_file(&session->client->tally, json_text(session->hello, "file"));
    }
    return true;
}

static void part(Session *session)
{
    Server *server = session->server;

    g_clear_pointer(&session->lease, lease_free);
    on_unclaim(session, NULL);
    os_channel_free(session->channel);
    g_autoptr(GMutexLocker) locker = server_lock(server);
    if (session->client) {
        session->client->connections--;
        session->client->tally.calls_open -= flag(session->hello, "call");
    }
    json_decref(session->hello);
    json_decref(session->request);
    g_free(session);
    server->sessions--;
    g_cond_broadcast(&server->changed);
}

static void *serve(void *data)
{
    Session *session = data;
    bool known = greet(session);
    bool go = known;

    while (protocol_send(session->channel, json_pack("{sb}", "go", go)) && known) {
        g_autoptr(json_t) message = protocol_receive(session->channel);
        if (!message) {
            break;
        }
        go = answer(session, message);
    }
    part(session);
    return NULL;
}

static void *accept_shims(void *data)
{
    Server *server = data;

    for (OsChannel *channel; (channel = os_accept(server->listener));) {
        g_autoptr(GMutexLocker) locker = server_lock(server);
        Session *session = g_new0(Session, 1);
        *session = (Session){.server = server, .channel = channel};
        server->sessions++;
        g_thread_unref(g_thread_new("session", serve, session));
    }
    return NULL;
}

Server *server_start(const Services *services, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *address = g_strconcat("wheelmatrix-", name, NULL);
    OsListener *listener = os_listen(address, error);

    if (!listener) {
        return NULL;
    }
    Server *server = g_new0(Server, 1);
    server->services = *services;
    server->address = g_steal_pointer(&address);
    server->listener = listener;
    server->clients = g_ptr_array_new();
    server->claims = g_hash_table_new(g_str_hash, g_str_equal);
    g_mutex_init(&server->mutex);
    g_cond_init(&server->changed);
    server->acceptor = g_thread_new("acceptor", accept_shims, server);
    return server;
}

void server_stop(Server *server)
{
    os_listener_stop(server->listener);
    g_thread_join(server->acceptor);
    g_mutex_lock(&server->mutex);
    while (server->sessions > 0) {
        g_cond_wait(&server->changed, &server->mutex);
    }
    g_mutex_unlock(&server->mutex);
    os_listener_free(server->listener);
    g_ptr_array_unref(server->clients);
    g_hash_table_unref(server->claims);
    g_cond_clear(&server->changed);
    g_mutex_clear(&server->mutex);
    g_free(server->address);
    g_free(server);
}

const char *server_address(const Server *server)
{
    return server->address;
}

int server_admit(Server *server, Client *client)
{
    g_autoptr(GMutexLocker) locker = server_lock(server);

    g_ptr_array_add(server->clients, client);
    return (int)server->clients->len - 1;
}

void server_dismiss(Server *server, Client *client)
{
    g_autoptr(GMutexLocker) locker = server_lock(server);
    guint number;

    if (g_ptr_array_find(server->clients, client, &number)) {
        server->clients->pdata[number] = NULL;
    }
    g_cond_broadcast(&server->changed);
    while (client->connections > 0) {
        g_cond_wait(&server->changed, &server->mutex);
    }
}

int server_progress(Server *server)
{
    return g_atomic_int_get(&server->progress);
}
