#include "build/gate.h"

#include "audit/audit.h"
#include "base/text.h"
#include "build/work_folder.h"
#include "store/store.h"
#include "verify/verify.h"
#include "wheelhouse/records.h"

static Digest loaded_key(const Attempt *attempt, const Checks *checks)
{
    g_autofree char *name =
        g_strjoin(" ", "every library loaded as for users " STORE_FORMAT, attempt->sha256.hex,
                  attempt->environment->digest.hex, checks->folder, attempt->siblings.hex, NULL);

    return digest_of_text(name);
}

static bool has_loaded(const Attempt *attempt, const Checks *checks)
{
    Digest key = loaded_key(attempt, checks);
    g_autofree char *mark = store_get(attempt->machine->store, &key, NULL);

    return mark != NULL;
}

static void note_loaded(const Attempt *attempt, const Checks *checks)
{
    Digest key = loaded_key(attempt, checks);

    store_put(attempt->machine->store, &key, "", NULL, NULL);
}

static bool record(const Attempt *attempt, Verdict *verdict, GError **error)
{
    g_autofree char *name = g_path_get_basename(attempt->wheel);

    return records_add(attempt->machine->options->out, name, &attempt->sha256, verdict, error);
}

static bool reject(const Attempt *attempt, const char *reason, GError **error)
{
    const Run *run = attempt->run;

    return wheelhouse_reject(run->machine->wheelhouse, run->recipe->name, attempt->wheel,
                             &attempt->sha256, error) &&
           fail(error, STATUS_REJECTED, "%s\nthe wheel is kept in %s/failed", reason,
                run->machine->options->out);
}

static bool reject_verdict(const Attempt *attempt, const char *reason, GError **error)
{
    attempt->work->rejected = g_path_get_basename(attempt->wheel);
    attempt->work->sha256 = attempt->sha256;
    return reject(attempt, reason, error);
}

bool gate_audit(Attempt *attempt, GError **error)
{
    attempt_enter(attempt, "audit");
    AuditOptions options = {.torch_folder = attempt->environment->torch_folder,
                            .modules = attempt->run->recipe->verify.modules,
                            .compat = attempt->run->recipe->compat};
    g_autoptr(Audit) audit = wheel_audit(attempt->wheel, &options, error);
    g_autoptr(GString) reason = g_string_new("the wheel failed its audit: ");

    if (!audit || audit_passed(audit)) {
        return audit != NULL;
    }
    for (guint i = 0; i < audit->findings.faults->len; i++) {
        const Finding *fault = audit->findings.faults->pdata[i];
        g_string_append_printf(reason, "%s%s", i > 0 ? "\n" : "", fault->message);
    }
    return reject(attempt, reason->str, error);
}

/* One at a time: there is one GPU, and checks are free to fill it. */
static Verdict *run_checks(Attempt *attempt, GError **error)
{
    Run *run = attempt->run;
    const VerifySpec *spec = &run->recipe->verify;
    g_autofree char *scratch = folder_make_unique(attempt->folder, "verify-", error);
    g_autofree char *project = *spec->pytest ? cell_build_project(&attempt->build) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->machine->verifying);
    Cost cost = {0, attempt->environment->torch_version ? GIB : 64 * MIB};
    g_autoptr(Lease) lease =
        lease_new(run->machine->services.scheduler, &attempt->work->client.tenant, cost, 0);

    if (!scratch || (project && !attempt_lay_out(attempt, error)) || !lease_wait(lease, error)) {
        return NULL;
    }
    VerifyInputs inputs = {run->recipe,
                           attempt->environment,
                           project,
                           scratch,
                           attempt->work->cell,
                           &run->machine->options->toolchain,
                           .siblings = attempt->sibling_wheels};
    return verify_wheel(attempt->wheel, &inputs, attempt->job, error);
}

static bool check_now(Attempt *attempt, GError **error)
{
    g_autoptr(Verdict) verdict = run_checks(attempt, error);

    if (!verdict) {
        return false;
    }
    verdict_bind(verdict, attempt->work->cell);
    g_autofree char *text = verdict_describe(verdict);
    job_log(attempt->job, "%s", text);
    if (verdict->state != STATE_FAILED) {
        note_loaded(attempt, verdict->checks);
        return record(attempt, verdict, error);
    }
    /* A recorded failure stands, so it must be the wheel's own. */
    if (work_folder_full_disk(attempt->machine)) {
        return fail(error, STATUS_FAILED, "%s", text);
    }
    return record(attempt, verdict, error) && reject_verdict(attempt, text, error);
}

/* *recorded gets the checks that the records alone take for current, unless it is NULL. */
static Verdicts *load_verdicts(const CellRun *work, const Digest *sha256, Checks *recorded,
                               GError **error)
{
    const Run *run = work->run;
    Verdicts *verdicts =
        records_load(run->machine->options->out, sha256, runtime_of_cell(work->cell), error);

    if (verdicts && recorded) {
        checks_update(recorded, verdicts->checks);
    }
    if (verdicts) {
        verdicts_use_checks(verdicts, &run->recipe->verify);
    }
    return verdicts;
}

/* Also tells a command that has no recipe, as `index`, which checks are the current ones. */
static bool record_current(const Attempt *attempt, const Checks *checks, GError **error)
{
    g_autoptr(Verdict) verdict = verdict_new();

    verdict_conclude(verdict, STATE_AUDITED,
                     "it loaded in an earlier run, but these checks have not run on a GPU");
    verdict_bind(verdict, attempt->work->cell);
    checks_update(verdict->checks, checks);
    return record(attempt, verdict, error);
}

/* Of a wheel that has loaded here before, only a GPU has more to say. */
static bool bring_up_to_date(Attempt *attempt, GError **error)
{
    const CellRun *work = attempt->work;
    Runtime runtime = runtime_of_cell(work->cell);
    g_autoptr(Checks) recorded = checks_new();
    g_autoptr(Verdicts) known = load_verdicts(work, &attempt->sha256, recorded, error);

    if (!known) {
        return false;
    }
    bool due = !has_loaded(attempt, known->checks) || verdicts_failure(known, &runtime) ||
               verify_is_due(attempt->wheel, known, &runtime);
    /* A run without a GPU does not open every file that an earlier one used. */
    bool news = checks_differ(recorded, known->checks) ||
                (!due && !verdicts_have_run(known, &runtime, NULL));
    return (!news || record_current(attempt, known->checks, error)) &&
           (!due || check_now(attempt, error));
}

/* Other checks' failure on a GPU does not keep the wheel from the machine that could clear it. */
static bool rejects(const Verdicts *verdicts, const Verdict *failure)
{
    return failure && !(failure->gpu && checks_differ(failure->checks, verdicts->checks));
}

static char *describe_earlier(const Verdict *failure)
{
    g_autofree char *summary = text_one_line(failure->summary);
    g_autofree char *cure = failure_describe_cure(failure);

    return g_strdup_printf("%s\n%s", summary, cure);
}

bool gate_verify(Attempt *attempt, GError **error)
{
    CellRun *work = attempt->work;
    Runtime runtime = runtime_of_cell(work->cell);

    attempt_enter(attempt, "verify");
    g_autoptr(Verdicts) verdicts = bring_up_to_date(attempt, error)
                                       ? load_verdicts(work, &attempt->sha256, NULL, error)
                                       : NULL;
    if (!verdicts) {
        return false;
    }
    const Verdict *failure = verdicts_failure(verdicts, &runtime);
    if (rejects(verdicts, failure)) {
        g_autofree char *earlier = describe_earlier(failure);
        return reject_verdict(attempt, earlier, error);
    }
    g_auto(Standing) standing = verdicts_add_up(verdicts, &runtime);
    attempt->state = standing.state;
    work->message = g_steal_pointer(&standing.summary);
    return true;
}

CellState gate_review(const CellRun *work, char **message)
{
    const Run *run = work->run;
    g_autoptr(Verdicts) verdicts = load_verdicts(work, &work->sha256, NULL, NULL);
    const Verdict *failure = verdicts ? verdicts_failure(verdicts, NULL) : NULL;
    g_autofree char *path = g_build_filename(run->machine->options->out, work->wheel, NULL);

    if (!failure) {
        return cell_run_state(work);
    }
    g_autofree char *earlier = describe_earlier(failure);
    if (!rejects(verdicts, failure)) {
        *message = g_strconcat("it cannot be published until it passes where it failed other "
                               "checks: ",
                               earlier, NULL);
        return CELL_AUDITED;
    }
    if (wheelhouse_holds(run->machine->wheelhouse, work->wheel, &work->sha256)) {
        wheelhouse_reject(run->machine->wheelhouse, run->recipe->name, path, &work->sha256, NULL);
    }
    bool same_torch = g_strcmp0(failure->cell_torch, runtime_of_cell(work->cell).torch) == 0;
    *message = g_strdup_printf("its wheel failed under another %s: %s",
                               same_torch ? "Python" : "torch", earlier);
    return CELL_FAILED;
}

static void warn_of_floor(const Attempt *attempt)
{
    const Recipe *recipe = attempt->run->recipe;
    const Cell *cell = attempt->work->cell;
    const TorchRelease *torch = cell->torch ? compat_torch(recipe->compat, cell->torch) : NULL;
    const TorchVariant *variant = compat_torch_variant(torch, cell->os.name, cell->cuda);
    const char *of_torch = variant && variant->glibc ? variant->glibc : USUAL_GLIBC;
    g_autoptr(WheelName) name = wheel_name_parse(attempt->wheel, NULL);
    g_autofree char *glibc = name ? wheel_name_glibc(name) : NULL;

    if (cell->torch && glibc && !recipe->build.glibc && !recipe->build.host_glibc &&
        version_compare(glibc, of_torch) > 0 && version_compare(glibc, USUAL_GLIBC) > 0) {
        job_say(attempt->job,
                "warning: the wheel needs glibc %s, and its torch only %s; to serve older systems, "
                "set `glibc: " USUAL_GLIBC "` under `build`",
                glibc, of_torch);
    }
}

bool gate_deliver(Attempt *attempt, GError **error)
{
    if (!wheelhouse_accept(attempt->machine->wheelhouse, attempt->run->recipe->name, attempt->wheel,
                           &attempt->sha256, error)) {
        return false;
    }
    warn_of_floor(attempt);
    attempt->work->wheel = g_path_get_basename(attempt->wheel);
    attempt->work->sha256 = attempt->sha256;
    return true;
}
