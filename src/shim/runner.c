#include "shim/runner.h"

#include "shim/depfile.h"
#include "shim/execution.h"
#include "shim/include_chain.h"
#include "shim/step_folder.h"
#include "shim/step_key.h"

typedef struct Runner Runner;

/* Only its own thread writes it, until it has ended. */
typedef struct {
    Runner *runner;
    const Step *step;
    GThread *thread;
    Outcome outcome;
    GPtrArray *rule; /* the stable names in a preprocess step's depfile */
    char *withheld;  /* what a scan printed */
    bool only_text;  /* as Observed has it */
    bool ended;      /* under the mutex */
} Task;

struct Runner {
    const ShimClient *client; /* under the mutex */
    const ShimConfig *config;
    const Steps *steps;
    const char *step_folder;
    const Course *course;
    GStrv environment;
    Task *tasks;
    GMutex mutex;
    GCond changed;
};

void outcome_clear(Outcome *outcome)
{
    result_clear(&outcome->result);
    g_free(outcome->obstacle);
}

bool outcome_may_be_kept(const Outcome *outcome, const ShimConfig *config)
{
    g_autofree char *unseen = inputs_unseen(outcome->result.inputs->str);

    return outcome->exact && !unseen && shim_config_tools_hold(config);
}

static char *in_step_folder(const Runner *runner, const char *name)
{
    return g_build_filename(runner->step_folder, name, NULL);
}

/* The steps that cannot start before this one has ended. */
static GPtrArray *later_steps(const Steps *steps, const Step *step)
{
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    GPtrArray *later = words_new();

    g_ptr_array_add(chain, (Step *)step);
    for (guint i = 0; i < steps->list->len; i++) {
        Step *other = steps->list->pdata[i];
        bool follows = false;
        for (guint j = 0; j < chain->len; j++) {
            follows |= step_needs(other, chain->pdata[j]);
        }
        if (follows) {
            g_ptr_array_add(chain, other);
            words_add(later, other->tool);
            words_add(later, other->target);
        }
    }
    return later;
}

/* ptxas writes the time stamp of each source file that it can find into line information. From a
 * folder below the step folder it finds none. */
static char *hide_sources(const Runner *runner, const Step *step, GPtrArray *argv)
{
    char *folder = in_step_folder(runner, "bare");

    folder_make(folder, NULL);
    for (guint i = 0; i < argv->len; i++) {
        char *word = argv->pdata[i];
        if (words_contain(step->inputs, word) || words_contain(step->outputs, word)) {
            argv->pdata[i] = g_build_filename("..", word, NULL);
            g_free(word);
        }
    }
    return folder;
}

static void take_observed(Outcome *outcome, const Observed *observed)
{
    g_string_assign(outcome->result.inputs, observed->inputs ? observed->inputs->str : "");
    outcome->exact &= observed->exact;
    if (observed->stray && !outcome->obstacle) {
        outcome->obstacle = g_strdup_printf("%s in the current folder", observed->stray);
    }
}

static void run_program(Task *task, const ShimClient *client, bool watched)
{
    const Runner *runner = task->runner;
    const Step *step = task->step;
    g_autoptr(GPtrArray) argv = words_new();
    g_autoptr(GPtrArray) later = later_steps(runner->steps, step);
    Venue venue = {.step_folder = runner->step_folder, .outputs = step->outputs};

    words_extend(argv, step->argv);
    words_add_all(argv, step->host ? runner->config->host_flags : NULL);
    g_autofree char *bare =
        g_str_equal(step->tool, "ptxas") ? hide_sources(runner, step, argv) : NULL;
    Order order = {step->tool,
                   step->target,
                   step_preprocesses(step) ? NULL : runner->course->why,
                   words_vector(later),
                   {(const char *const *)words_vector(argv), bare ? bare : runner->step_folder,
                    .environment = runner->environment},
                   /* Asking the real compiler again is cheap, unless that would run cicc. */
                   .may_fail =
                       step_preprocesses(step) || !client->call->cuda || runner->course->trial,
                   .venue = watched ? &venue : NULL};
    g_auto(Execution) execution = execute(client, &order);

    task->outcome.code = execution.code;
    task->outcome.ran = !step_preprocesses(step);
    g_string_assign(task->outcome.result.printed, execution.printed);
    if (order.may_fail && execution.cause == CAUSE_SOURCE) {
        task->outcome.obstacle = g_strdup("an error in it");
    }
    if (order.venue) {
        take_observed(&task->outcome, &execution.observed);
        task->only_text = execution.observed.only_text;
    }
}

static GPtrArray *read_rule(const Runner *runner, const Step *step, GError **error)
{
    g_autofree char *depfile = in_step_folder(runner, step->outputs->pdata[1]);
    g_autofree char *text = file_read(depfile, error);
    g_autoptr(GPtrArray) paths = text ? depfile_parse(text) : NULL;
    GPtrArray *rule = paths ? words_new() : NULL;

    for (guint i = 0; paths && i < paths->len; i++) {
        g_ptr_array_add(rule, roots_stable(runner->config->files.roots, paths->pdata[i]));
    }
    return rule;
}

static void note_includes(const Task *task, const ShimClient *client)
{
    static const char *const sought[][2] = {{"python", "*/Python.h"}, {"torch", "torch/*"}};
    g_autofree char *path = in_step_folder(task->runner, task->step->outputs->pdata[0]);
    g_autofree char *text = file_read(path, NULL);

    for (size_t i = 0; text && i < G_N_ELEMENTS(sought); i++) {
        g_autofree char *chain = include_chain_find(text, sought[i][1]);
        if (chain) {
            client_ask(client, (Message){OP_INCLUDES, .target = sought[i][0], .text = chain});
        }
    }
}

static bool preprocess(Task *task, const ShimClient *client, GError **error)
{
    Runner *runner = task->runner;
    const Course *course = runner->course;

    run_program(task, client, !task->step->scan);
    if (task->outcome.code != 0 || task->outcome.obstacle) {
        return true;
    }
    if (task->step->scan) {
        task->withheld = g_strdup(task->outcome.result.printed->str);
        g_string_truncate(task->outcome.result.printed, 0);
    }
    task->rule = read_rule(runner, task->step, error);
    if (!task->rule ||
        (task->step == runner->steps->module_id_step &&
         !step_write_module_id(client->call, runner->steps, runner->step_folder, error))) {
        return false;
    }
    task->outcome.obstacle = course->review ? course->review(course->data, task->rule) : NULL;
    task->outcome.halted = task->outcome.obstacle != NULL;
    if (task->outcome.halted) {
        return true;
    }
    if (runner->config->explain && task == runner->tasks) {
        note_includes(task, client);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->mutex);
    client_note_python(runner->client, task->rule);
    return true;
}

static bool may_keep(Task *task)
{
    Outcome *outcome = &task->outcome;

    outcome->exact &= shim_config_tools_hold(task->runner->config);
    return outcome->code == 0 && outcome->exact && !outcome->obstacle;
}

static void note_reuse(const Task *task, const ShimClient *client)
{
    client_ask(client,
               (Message){OP_REUSED, .tool = task->step->tool, .target = task->step->target});
}

/* Takes the object that another command line made of the same text. This one may have looked for
 * headers in other places, which a watched scan shows. */
static bool take_by_text(Task *task, const ShimClient *client, const Digest *text_key)
{
    const Runner *runner = task->runner;
    g_autofree char *object = in_step_folder(runner, STEPS_OBJECT);
    g_autofree char *why = NULL;

    if (!result_find(client, text_key, object, &task->outcome.result, &why)) {
        return false;
    }
    Task scan = {task->runner, task[-1].step, .outcome = {.result = result_new(), .exact = true}};
    run_program(&scan, client, true);
    g_autoptr(GPtrArray) inputs =
        may_keep(&scan) ? step_digest_inputs(task->step, runner->step_folder, NULL) : NULL;
    Digest now = inputs ? step_key_of_text(runner->config, client->call, task->step, inputs,
                                           scan.outcome.result.printed->str)
                        : (Digest){0};
    bool same = digest_equal(&now, text_key);
    inputs_merge(task->outcome.result.inputs, scan.outcome.result.inputs->str);
    outcome_clear(&scan.outcome);
    return same;
}

/* It reads the headers once more, and the assembler may read any file. So its key leads to a list
 * of results, each with what it was seen to read. */
static bool compile_host(Task *task, const ShimClient *client, const GPtrArray *inputs,
                         GError **error)
{
    const Runner *runner = task->runner;
    const char *scanned = task > runner->tasks ? task[-1].withheld : NULL;
    Result *result = &task->outcome.result;
    g_autofree char *object = in_step_folder(runner, STEPS_OBJECT);
    g_autofree char *why = NULL;
    Digest key = step_key(runner->config, client->call, task->step, inputs);
    Digest text_key =
        scanned ? step_key_of_text(runner->config, client->call, task->step, inputs, scanned) : key;

    if (!client_ask(client, (Message){OP_CLAIM, .key = text_key})) {
        return false;
    }
    if (result_find(client, &key, object, result, &why) ||
        (scanned && take_by_text(task, client, &text_key))) {
        note_reuse(task, client);
        return true;
    }
    run_program(task, client, true);
    return !may_keep(task) ||
           (result_keep_object(client, object, result, error) &&
            result_keep(client, &key, result, error) &&
            (!scanned || !task->only_text || result_keep(client, &text_key, result, error)));
}

/* NVIDIA's tools read only what earlier steps wrote. */
static bool compile_device(Task *task, const ShimClient *client, const GPtrArray *inputs,
                           GError **error)
{
    Digest key = step_key(client->config, client->call, task->step, inputs);
    GString *printed = task->outcome.result.printed;
    g_autoptr(GPtrArray) outputs = words_new();

    for (guint i = 0; i < task->step->outputs->len; i++) {
        g_ptr_array_add(outputs, in_step_folder(task->runner, task->step->outputs->pdata[i]));
    }
    if (!client_ask(client, (Message){OP_CLAIM, .key = key})) {
        return false;
    }
    g_autofree char *stored = client_get(client, &key, words_vector(outputs));
    if (stored) {
        g_string_assign(printed, stored);
        note_reuse(task, client);
        return true;
    }
    run_program(task, client, false);
    return !may_keep(task) ||
           client_put(client, &key, printed->str, words_vector(outputs), true, error);
}

/* False for a failure that is not the step's own. */
static bool perform(Task *task, GError **error)
{
    g_autoptr(ShimClient) client = client_open_step(task->runner->client, error);

    if (!client) {
        return false;
    }
    if (step_preprocesses(task->step)) {
        return preprocess(task, client, error);
    }
    g_autoptr(GPtrArray) inputs = step_digest_inputs(task->step, task->runner->step_folder, error);
    return inputs &&
           (task->step->host ? compile_host : compile_device)(task, client, inputs, error);
}

static bool ends_call(const Task *task)
{
    return task->outcome.code != 0 || task->outcome.obstacle;
}

/* False when nvcc would have stopped before this step. */
static bool await_inputs(Task *task)
{
    Runner *runner = task->runner;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->mutex);
    bool go = true;

    for (const Task *earlier = runner->tasks; earlier < task; earlier++) {
        while (step_needs(task->step, earlier->step) && !earlier->ended) {
            g_cond_wait(&runner->changed, &runner->mutex);
        }
    }
    for (const Task *earlier = runner->tasks; earlier < task; earlier++) {
        go &= !earlier->ended || !ends_call(earlier);
    }
    return go;
}

static void *run_task(void *data)
{
    Task *task = data;
    Runner *runner = task->runner;
    g_autoptr(GError) error = NULL;

    if (await_inputs(task) && !perform(task, &error)) {
        task->outcome.code = 1;
    }
    /* Preprocessed source is large, and has one reader. */
    for (guint i = 0; i < task->step->inputs->len; i++) {
        g_autofree char *path = in_step_folder(runner, task->step->inputs->pdata[i]);
        if (g_str_has_suffix(path, ".ii")) {
            path_remove(path);
        }
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->mutex);
    if (error) {
        client_fail(runner->client, error);
    }
    task->ended = true;
    g_cond_broadcast(&runner->changed);
    return NULL;
}

static void add_rule(const Task *task, GString *inputs)
{
    const Runner *runner = task->runner;
    g_autoptr(GString) lines = g_string_new(NULL);

    if (!task->rule || (task->step->scan && runner->client->call->cuda)) {
        return;
    }
    for (guint i = 0; i < task->rule->len; i++) {
        inputs_add(lines, (Input){INPUT_RULE, .name = task->rule->pdata[i]});
    }
    inputs_merge(inputs, lines->str);
}

/* nvcc makes its depfile of what its own preprocess steps read, the host's last. */
static void add_rules(const Runner *runner, GString *inputs)
{
    for (int for_host = 0; for_host < 2; for_host++) {
        for (guint i = 0; i < runner->steps->list->len; i++) {
            if ((*runner->tasks[i].step->target == '\0') == for_host) {
                add_rule(&runner->tasks[i], inputs);
            }
        }
    }
}

/* The call says what its steps said, as far as the first that failed. */
static void add_outcome(const Task *task, Outcome *sum)
{
    const Outcome *part = &task->outcome;

    inputs_merge(sum->result.inputs, part->result.inputs->str);
    sum->exact &= part->exact;
    sum->ran |= part->ran;
    sum->result.object = part->result.object;
    if (sum->code == 0 && !sum->obstacle) {
        g_string_append(sum->result.printed, part->result.printed->str);
        sum->code = part->code;
        sum->obstacle = g_strdup(part->obstacle);
        sum->halted = part->halted;
    }
}

void runner_run(const ShimClient *client, const Steps *steps, const char *step_folder,
                const Course *course, Outcome *outcome)
{
    g_autofree Task *tasks = g_new0(Task, steps->list->len);
    Runner runner = {
        client,        client->config,
        steps,         step_folder,
        course,        step_folder_environment(client->config, client->call, step_folder),
        .tasks = tasks};

    for (guint i = 0; i < steps->variables->len; i++) {
        g_auto(GStrv) pair = g_strsplit(steps->variables->pdata[i], "=", 2);
        runner.environment = g_environ_setenv(runner.environment, pair[0], pair[1], TRUE);
    }
    g_mutex_init(&runner.mutex);
    g_cond_init(&runner.changed);
    for (guint i = 0; i < steps->list->len; i++) {
        tasks[i] = (Task){&runner, steps->list->pdata[i],
                          .outcome = {.result = result_new(), .exact = true}};
        tasks[i].thread = g_thread_new("step", run_task, &tasks[i]);
    }
    for (guint i = 0; i < steps->list->len; i++) {
        g_thread_join(tasks[i].thread);
    }
    outcome->exact = true;
    add_rules(&runner, outcome->result.inputs);
    for (guint i = 0; i < steps->list->len; i++) {
        add_outcome(&tasks[i], outcome);
        outcome_clear(&tasks[i].outcome);
        g_clear_pointer(&tasks[i].rule, g_ptr_array_unref);
        g_free(tasks[i].withheld);
    }
    g_cond_clear(&runner.changed);
    g_mutex_clear(&runner.mutex);
    g_strfreev(runner.environment);
}
