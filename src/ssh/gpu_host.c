#include "ssh/gpu_host.h"

#include "base/text.h"
#include "binary/library.h"
#include "io/files.h"
#include "io/program.h"
#include "ssh/connection.h"
#include "ssh/travel.h"

struct GpuHost {
    char *name;
    const GpuHostOptions *options;
    Connection *connection;
    json_t *greeting; /* holds the texts of `installed` */
    PlanInstalled installed;
};

/* Shows the host's progress until it answers. An answer may be an error. */
static json_t *await_answer(const GpuHost *host, const Job *job, GError **error)
{
    while (true) {
        g_autoptr(json_t) message =
            channel_receive(connection_channel(host->connection), job, error);
        if (json_text(message, "log")) {
            job_log(job, "%s", json_text(message, "log"));
        }
        if (json_text(message, "error")) {
            g_autofree char *text = text_printable(json_text(message, "error"));
            error_set(error,
                      json_int(message, "status") == STATUS_USAGE ? STATUS_USAGE : STATUS_FAILED,
                      "%s", text);
            return NULL;
        }
        if (!json_text(message, "say")) {
            return g_steal_pointer(&message);
        }
        g_autofree char *line = text_one_line(json_text(message, "say"));
        job_say(&(Job){.say = job->say, .data = job->data}, "%s: %s", host->name, line);
    }
}

static bool greet(GpuHost *host, const Job *job, GError **error)
{
    const GpuHostOptions *options = host->options;
    json_t *greeting = json_pack("{si so sb}", "protocol", CHANNEL_PROTOCOL, "python",
                                 json_from_text(options->python), "offline", options->offline);

    if (!channel_send(connection_channel(host->connection), greeting, error)) {
        return false;
    }
    host->greeting = await_answer(host, job, error);
    host->installed =
        (PlanInstalled){json_text(host->greeting, "python"), json_text(host->greeting, "torch"),
                        json_text(host->greeting, "cuda")};
    if (host->greeting &&
        (!json_text(host->greeting, "os") || (options->python && !host->installed.python))) {
        return fail(error, STATUS_FAILED, "its answer is not wheelmatrix's");
    }
    return host->greeting != NULL;
}

GpuHost *gpu_host_open(const char *name, const GpuHostOptions *options, const Job *job,
                       GError **error)
{
    g_autoptr(GpuHost) host = g_new(GpuHost, 1);

    *host = (GpuHost){.name = g_strdup(name),
                      .options = options,
                      .connection = connection_open(name, options->config, job, error)};
    if (!host->connection ||
        !(greet(host, job, error) || connection_blame(host->connection, error))) {
        return NULL;
    }
    return g_steal_pointer(&host);
}

void gpu_host_close(GpuHost *host)
{
    g_clear_pointer(&host->connection, connection_close);
    json_decref(host->greeting);
    g_free(host->name);
    g_free(host);
}

const PlanInstalled *gpu_host_installed(const GpuHost *host)
{
    return host->options->python ? &host->installed : NULL;
}

/* The host makes environments with it, unless it has a uv of its own. A script would not run there.
 */
static bool add_uv(const GpuHost *host, Parcel *parcel, GError **error)
{
    bool wanted = !host->options->python && !json_flag(host->greeting, "uv") &&
                  connection_is_alike(host->connection);
    g_autofree char *uv = wanted ? program_find("uv") : NULL;
    g_autoptr(GMappedFile) file = uv ? g_mapped_file_new(uv, false, NULL) : NULL;

    return !file ||
           !library_has_magic(g_mapped_file_get_contents(file), g_mapped_file_get_length(file)) ||
           parcel_add(parcel, uv, CHANNEL_UV, error);
}

/* Returns their names there. */
static json_t *add_siblings(Parcel *parcel, char *const *paths, GError **error)
{
    g_autoptr(json_t) names = json_array();

    for (; *paths; paths++) {
        g_autofree char *file = g_path_get_basename(*paths);
        g_autofree char *name = g_strconcat("wheels/", file, NULL);
        if (!parcel_add(parcel, *paths, name, error)) {
            return NULL;
        }
        json_array_append_new(names, json_from_text(name));
    }
    return g_steal_pointer(&names);
}

static bool send_run(const GpuHost *host, const VerifierRun *run, const Checks *checks,
                     const Job *job, GError **error)
{
    Channel *channel = connection_channel(host->connection);
    g_autoptr(Parcel) parcel = parcel_new();
    g_autoptr(json_t) matrix = travel_matrix(run->recipe, run->cell, !host->options->python, error);
    g_autofree char *matrix_name = travel_name(run->recipe->path);
    g_autofree char *wheel = g_strconcat("wheels/", run->wheel->file, NULL);
    g_autoptr(json_t) siblings = matrix ? add_siblings(parcel, run->siblings, error) : NULL;

    if (!siblings || !travel_add_checks(parcel, run->recipe, error) ||
        !parcel_add(parcel, run->wheel->path, wheel, error) || !add_uv(host, parcel, error) ||
        (run->project && !parcel_add(parcel, run->project, CHANNEL_PROJECT, error))) {
        return false;
    }
    json_t *request =
        json_pack("{sO sO so so}", "matrix", matrix, "siblings", siblings, "matrix_name",
                  json_from_text(matrix_name), "wheel", json_from_text(wheel));
    checks_to_json(checks, request);
    return channel_send(channel, request, error) && parcel_send(parcel, channel, job, error);
}

static const char *first_difference(const Checks *theirs, const Checks *ours)
{
    for (GTreeNode *node = g_tree_node_first(theirs->files); node; node = g_tree_node_next(node)) {
        if (g_strcmp0(g_tree_node_value(node), g_tree_lookup(ours->files, g_tree_node_key(node))) !=
            0) {
            return g_tree_node_key(node);
        }
    }
    return "the recipe";
}

/* A verdict on other files than the recipe's own would never count, or count wrongly. */
static Verdict *receive_verdict(const GpuHost *host, const VerifierRun *run, Checks *checks,
                                const Job *job, GError **error)
{
    g_autoptr(json_t) answer = await_answer(host, job, error);
    g_autoptr(Verdict) verdict = verdict_from_whole_json(json_object_get(answer, "verdict"));

    if (!answer) {
        return NULL;
    }
    if (!verdict || g_strcmp0(json_text(answer, "sha256"), run->wheel->sha256.hex) != 0 ||
        g_strcmp0(verdict->python_series, run->cell->python.name) != 0) {
        error_set(error, STATUS_FAILED, "its answer is not a verdict on %s", run->wheel->file);
        return NULL;
    }
    checks_read_files(checks, &run->recipe->verify, verdict->checks);
    if (!checks_are_current(verdict->checks, checks)) {
        g_autofree char *name = text_one_line(first_difference(verdict->checks, checks));
        error_set(error, STATUS_FAILED, "the checks read %s, which is not the same there as here",
                  name);
        return NULL;
    }
    g_clear_pointer(&verdict->time, g_free);
    return g_steal_pointer(&verdict);
}

static Verdict *verify_there(void *data, const VerifierRun *run, const Job *job, GError **error)
{
    const GpuHost *host = data;
    g_autoptr(Checks) checks = checks_read(&run->recipe->verify);
    Verdict *verdict = send_run(host, run, checks, job, error)
                           ? receive_verdict(host, run, checks, job, error)
                           : NULL;

    if (!verdict) {
        connection_blame(host->connection, error);
    }
    return verdict;
}

Verifier gpu_host_verifier(GpuHost *host)
{
    return (Verifier){host->name, json_text(host->greeting, "os"), verify_there, host};
}
