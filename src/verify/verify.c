#include "verify/verify.h"

#include "io/files.h"
#include "verify/harness.h"
#include "verify/install.h"
#include "verify/judge.h"
#include "verify/surroundings.h"
#include "wheel/contents.h"
#include "wheel/kernels.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 300
};

static json_t *sms_to_json(const Targets *targets, bool served)
{
    g_autoptr(GArray) fitting = images_fitting(targets);
    json_t *sms = json_array();

    for (guint i = 0; i < (served ? fitting : targets)->len; i++) {
        int sm = served ? g_array_index(fitting, int, i) : targets_at(targets, i).sm;
        json_array_append_new(sms, json_integer(sm));
    }
    return sms;
}

static json_t *make_request(const VerifyInputs *inputs, const WheelCode *code, const char *site)
{
    const VerifySpec *spec = &inputs->recipe->verify;
    const GPtrArray *kernels = code->kernels->kernels;
    g_autofree char *recipe = path_absolute(inputs->recipe->path, NULL);
    json_t *symbols = json_array();

    for (guint i = 0; i < kernels->len; i++) {
        json_array_append_new(symbols, json_from_text(((const Kernel *)kernels->pdata[i])->symbol));
    }
    return json_pack("{so so so so so so so so so so so}", "site", json_from_text(site), "recipe",
                     json_from_text(recipe), "modules", json_from_strv(spec->modules), "operators",
                     json_from_strv(spec->operators), "checks", json_from_text(spec->checks),
                     "script", json_from_text(spec->script), "pytest", json_from_strv(spec->pytest),
                     "project", json_from_text(inputs->project), "symbols", symbols, "fitting",
                     sms_to_json(code->targets, true), "claimed",
                     sms_to_json(code->record ? code->record->targets : code->targets, false));
}

/* Nothing is run on a GPU that has refused some of the wheel's code, or could not be asked. */
static HarnessResult *observe(const Inventory *wheel, const WheelCode *code,
                              const VerifyInputs *inputs, ImageRun *images, const Job *job,
                              GError **error)
{
    const VerifySpec *spec = &inputs->recipe->verify;
    g_autofree char *parent = path_absolute(inputs->scratch, NULL);
    g_autoptr(Scratch) folder = folder_make_unique(parent, "verify-", error);

    if (!folder) {
        return NULL;
    }
    g_autofree char *site = g_build_filename(folder, "site-packages", NULL);
    g_autofree char *siblings = g_build_filename(folder, SIBLING_SITE, NULL);
    g_autoptr(json_t) request = make_request(inputs, code, site);
    HarnessRun run = {.python = inputs->environment->python,
                      .script = "wheelmatrix_harness.py",
                      .folder = folder,
                      .request = request,
                      .timeout = spec->timeout > 0 ? spec->timeout : DEFAULT_TIMEOUT_SECONDS};
    g_autoptr(json_t) surroundings = install_wheel(wheel, site, job, error) &&
                                             install_wheels(inputs->siblings, siblings, job, error)
                                         ? surroundings_prepare(wheel, inputs, site, job, error)
                                         : NULL;
    run.library_path = json_text(surroundings, "library_path");
    if (!surroundings || !images_load(images, code, site, &run, job, error)) {
        return NULL;
    }
    json_object_set(request, "surroundings", surroundings);
    json_object_set_new(request, "device_order", images_device_order(images));
    json_object_set_new(
        request, "run",
        json_boolean(verify_spec_runs_kernels(spec) && images->report.faults->len == 0));
    if (images->obstacle) {
        json_object_set_new(request, "fitting", json_array());
    }
    return harness_run(&run, job, error);
}

static void add_files(Checks *checks, const HarnessResult *seen)
{
    GHashTableIter files;
    void *path, *digest;

    g_hash_table_iter_init(&files, seen->files);
    while (g_hash_table_iter_next(&files, &path, &digest)) {
        if (digest) {
            g_tree_insert(checks->files, g_strdup(path), g_strdup(digest));
        } else {
            g_tree_remove(checks->files, path);
        }
    }
}

/* Notes what the run depended on besides the wheel. Takes the checks. */
static void add_setup(Verdict *verdict, Checks *checks, const Environment *environment,
                      const char *driver)
{
    g_autofree char *machine = g_strjoin(" ", environment->digest.hex, driver, NULL);
    g_autofree char *all = g_strjoin(" ", checks->folder, machine, NULL);
    Digest of_machine = digest_of_text(machine);
    Digest of_all = digest_of_text(all);

    checks_free(verdict->checks);
    verdict->checks = checks;
    verdict->python_series = g_strdup(environment->series);
    verdict->python = g_strdup(environment->version);
    verdict->torch = g_strdup(environment->torch_version);
    verdict->environment = g_strdup(of_machine.hex);
    verdict->setup = g_strdup(of_all.hex);
}

/* Adds to `checks` the files that they used. */
static Verdict *run_wheel(const Inventory *wheel, const WheelCode *code, const VerifyInputs *inputs,
                          Checks *checks, const char *driver, const Job *job, GError **error)
{
    g_auto(ImageRun) images = {0};
    g_autoptr(HarnessResult) seen = observe(wheel, code, inputs, &images, job, error);

    if (!seen) {
        return NULL;
    }
    add_files(checks, seen);
    return judge_run(&images, seen, code, driver);
}

Verdict *verify_wheel(const char *wheel, const VerifyInputs *inputs, const Job *job, GError **error)
{
    g_autoptr(Inventory) inventory = inventory_take(wheel, READ_KERNELS, error);
    g_autoptr(WheelKernels) kernels =
        inventory ? kernels_read(inventory, symbol_demangle, error) : NULL;
    g_autoptr(BuildRecord) record = NULL;

    if (!kernels || !contents_record(inventory->zip, &record, error)) {
        return NULL;
    }
    g_autoptr(Targets) targets = inventory_targets(inventory);
    g_autoptr(Checks) checks = checks_read(&inputs->recipe->verify);
    g_autoptr(GPtrArray) gpus = gpu_list();
    const char *driver = gpus->len ? ((const Gpu *)gpus->pdata[0])->driver : NULL;
    for (guint i = 0; i < kernels->loose->len; i++) {
        device_code_add_targets(kernels->loose->pdata[i], targets);
    }
    if (inputs->checks) {
        checks_update(checks, inputs->checks);
    }
    Verdict *verdict = judge_damage(kernels)
                           ?: run_wheel(inventory, &(WheelCode){targets, kernels, record}, inputs,
                                        checks, driver, job, error);
    if (verdict) {
        add_setup(verdict, g_steal_pointer(&checks), inputs->environment, driver);
    }
    return verdict;
}

bool verify_is_due(const char *wheel, const Verdicts *verdicts, const Runtime *under)
{
    g_autoptr(GPtrArray) gpus = gpu_list();

    if (gpus->len == 0) {
        return false;
    }
    for (guint i = 0; i < gpus->len; i++) {
        if (verdicts_have_run(verdicts, under, ((const Gpu *)gpus->pdata[i])->name)) {
            return false;
        }
    }
    g_autoptr(Inventory) inventory = inventory_take(wheel, READ_TARGETS, NULL);
    g_autoptr(Targets) targets = inventory ? inventory_targets(inventory) : NULL;
    for (guint i = 0; targets && i < gpus->len; i++) {
        if (targets_fit(targets, ((const Gpu *)gpus->pdata[i])->sm)) {
            return true;
        }
    }
    return false;
}
