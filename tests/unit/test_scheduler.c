#include "base/text.h"
#include "scheduler/policy.h"
#include "scheduler/scheduler.h"
#include "scheduler/share.h"
#include "self.h"

#include <glib/gstdio.h>
#include <utime.h>

enum {
    NONE = -1
};

typedef struct {
    const char *name;
    Capacity capacity;
    Demand demands[4]; /* up to the first that expects nothing */
    int answer;
} Situation;

static void check_situations(const Situation *situations, size_t count,
                             Demand *(*decide)(const GPtrArray *, Capacity))
{
    for (size_t i = 0; i < count; i++) {
        Situation situation = situations[i];
        g_autoptr(GPtrArray) demands = g_ptr_array_new();
        for (int j = 0; j < 4 && situation.demands[j].expected; j++) {
            g_ptr_array_add(demands, &situation.demands[j]);
        }
        Demand *answer = decide(demands, situation.capacity);
        g_test_message("%s", situation.name);
        g_assert_cmpint(answer ? answer - situation.demands : NONE, ==, situation.answer);
    }
}

static void test_admission(void)
{
    static const Situation situations[] = {
        {"longest first", {10, 0, 2}, {{1, .rank = 1}, {1, .rank = 9}}, 1},
        {"oldest among equals", {10, 0, 2}, {{1, .rank = 5}, {1, .rank = 5}}, 0},
        {"no core", {10, 0, 1}, {{1, .started = 1}, {1}}, NONE},
        {"memory is reserved before it is used", {10, 0, 4}, {{6, .started = 1}, {6}}, NONE},
        {"overhead counts", {10, 3, 4}, {{4, .started = 1}, {4}}, NONE},
        {"one that outgrew its record", {10, 0, 4}, {{1, 5, .started = 1}, {4}}, NONE},
        {"too large is tried alone", {10, 0, 4}, {{99}}, 0},
        {"a small one fills in", {10, 0, 4}, {{6, 0, 9, 1}, {6, 0, 8}, {3, 0, 1}}, 2},
        {"but never starves a large one", {10, 0, 4}, {{3, 0, 1, 1}, {8, 0, 9}, {1, 0, 1}}, NONE},
        {"alone waits", {10, 0, 4}, {{1, .started = 1}, {1, 0, 9, .alone = true}, {1}}, NONE},
        {"alone stays alone", {10, 0, 4}, {{1, .started = 1, .alone = true}, {1}}, NONE},
        {"held", {10, 0, 4}, {{1, .held = true}}, NONE},
    };

    check_situations(situations, G_N_ELEMENTS(situations), policy_next);
}

static void test_victim(void)
{
#define RUNNING(memory, when) 1, memory, 0, when, .stoppable = true
    static const Situation situations[] = {
        {"inside", {10, 2, 2}, {{RUNNING(4, 1)}, {RUNNING(4, 2)}}, NONE},
        {"the youngest, though smaller", {10, 2, 2}, {{RUNNING(1, 2)}, {RUNNING(8, 1)}}, 0},
        {"one is dying", {10, 2, 2}, {{RUNNING(8, 1)}, {RUNNING(3, 2), .stopping = true}}, NONE},
        {"the last one", {10, 2, 2}, {{RUNNING(9, 1)}}, 0},
    };

    check_situations(situations, G_N_ELEMENTS(situations), policy_victim);
}

static void test_two_runs_see_each_other(void)
{
    Share *first = share_join();
    Share *second = share_join();
    int together;
    int after;

    share_update(second, 1024 * GIB, &together);
    g_assert_cmpint(share_update(first, 0, &together), >, 1024 * GIB);
    share_leave(second);
    share_update(first, 0, &after);
    g_assert_cmpint(after, ==, together - 1);
    share_leave(first);
}

static void test_history(void)
{
    g_autoptr(Scratch) store = g_dir_make_tmp(NULL, NULL);
    g_autoptr(History) ours = history_load(store);
    g_autoptr(History) theirs = history_load(store);
    StepName a = {"p", "a.cu", "cicc", "80"};
    StepName b = {"p", "b.cu", "cicc", "80"};
    Cost total;

    g_assert_cmpint(history_expect(ours, &a).peak, ==, 4 * GIB);
    history_record(ours, &a, (Cost){10, 400});
    g_assert_cmpint(history_expect(ours, &a).peak, ==, 400);
    g_assert_cmpint(history_expect(ours, &b).peak, ==, 500);
    history_record(theirs, &b, (Cost){20, 800});
    history_record(theirs, &(StepName){"p", "b.cu", "cudafe++", ""}, (Cost){1, 100});
    g_assert_true(history_save(ours, NULL) && history_save(theirs, NULL));

    g_autoptr(History) both = history_load(store);
    g_autoptr(Targets) targets = targets_from_joined("8.0;9.0");
    Cell cell = {.targets = targets};
    Recipe recipe = {.name = "p"};
    g_assert_true(history_forecast(both, &recipe, &cell, &total));
    g_assert_cmpfloat(total.seconds, ==, 61);
    g_assert_cmpint(total.peak, ==, 800);
    recipe.build.ptx_from = 80;
    g_assert_true(history_forecast(both, &recipe, &cell, &total));
    g_assert_cmpfloat(total.seconds, ==, 31);
    recipe.name = "other";
    g_assert_false(history_forecast(both, &recipe, &cell, &total));
}

static void test_history_outlives_a_failed_save(void)
{
    g_autoptr(Scratch) store = scratch_new();
    g_autoptr(History) history = history_load(store);
    const char *file = in(store, "history.json");
    StepName step = {"p", "a.cu", "cicc", "80"};

    history_record(history, &step, (Cost){10, 400});
    put(in(file, "in the way"), "");
    g_assert_false(history_save(history, NULL));
    path_remove(file);
    g_assert_true(history_save(history, NULL));

    g_autoptr(History) saved = history_load(store);
    g_assert_cmpint(history_expect(saved, &step).peak, ==, 400);
}

static const char *runs_file(const char *name)
{
    g_autofree char *runs = g_strconcat("wheelmatrix-runs-", g_get_user_name(), NULL);

    return in(in(g_get_tmp_dir(), runs), name);
}

static int runs_seen_by(Share *share)
{
    int runs;

    share_update(share, 0, &runs);
    return runs;
}

static void test_starting_run(void)
{
    Share *share = share_join();
    int before = runs_seen_by(share);
    const char *starting = runs_file("starting");
    const char *dead = runs_file("dead");

    /* As it is between the call that makes a run's file and the one that locks it. */
    put(starting, "");
    put(dead, "12345678");
    g_assert_cmpint(runs_seen_by(share), ==, before + 1);
    g_assert_cmpint(file_size(starting), ==, 0);
    g_assert_cmpint(file_size(dead), ==, -1);

    time_t long_ago = time(NULL) - 3600;
    g_assert_cmpint(g_utime(starting, &(struct utimbuf){long_ago, long_ago}), ==, 0);
    g_assert_cmpint(runs_seen_by(share), ==, before);
    g_assert_cmpint(file_size(starting), ==, -1);
    share_leave(share);
}

static void test_run_whose_file_was_removed(void)
{
    Share *first = share_join();
    Share *second = share_join();

    path_remove(runs_file(NULL));
    runs_seen_by(second);
    g_assert_cmpint(runs_seen_by(first), ==, 2);
    share_leave(second);
    share_leave(first);
}

typedef struct {
    Scheduler *scheduler;
    Job job;
    Tenant tenant;
    GThread *thread;
    gint opened; /* atomic */
} Opening;

static void *open_tenant(void *data)
{
    Opening *cell = data;

    g_assert_true(scheduler_open(cell->scheduler, &cell->tenant, MIB, NULL));
    scheduler_settle(cell->scheduler, &cell->tenant);
    g_atomic_int_set(&cell->opened, 1);
    return NULL;
}

static void ask_to_open(Opening *cell, Scheduler *scheduler)
{
    *cell = (Opening){.scheduler = scheduler, .tenant = {.job = &cell->job}};
    cell->thread = g_thread_new("cell", open_tenant, cell);
}

static void await_opening(Opening *cell)
{
    EVENTUALLY(g_atomic_int_get(&cell->opened));
    g_thread_join(cell->thread);
}

static int take_memory_until_killed(void)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);

    while (held->len < 1024) {
        g_ptr_array_add(held, memset(g_malloc(MIB), 1, MIB));
    }
    g_usleep(60 * G_USEC_PER_SEC);
    return 0;
}

/* Returns whether the scheduler would have the step run again. */
static bool outgrow_budget(Opening *cell)
{
    g_autoptr(Lease) lease = lease_new(cell->scheduler, &cell->tenant, (Cost){1, MIB}, 1);
    g_auto(GStrv) argv = self_command(ARGV("hungry"));
    Ending ending = {.cause = CAUSE_MEMORY};
    OsExit end;

    g_assert_true(lease_wait(lease, NULL));
    g_autoptr(OsProcess) step =
        os_process_start(&(OsSpawn){.argv = (const char *const *)argv}, NULL);
    lease_watch(lease, os_process_id(step));
    os_process_wait(step, -1, &end);
    g_assert_cmpint(end.ending, ==, OS_KILLED);
    lease_end(lease, &ending);
    g_free(ending.note);
    return ending.again;
}

static void test_cells_share_again_after_a_large_one(void)
{
    Scheduler *scheduler = scheduler_new((Budget){512 * MIB, 2, 3600});
    Opening large;
    Opening small;
    Opening third;

    ask_to_open(&large, scheduler);
    await_opening(&large);
    ask_to_open(&small, scheduler);
    await_opening(&small);
    g_assert_true(outgrow_budget(&large));
    g_assert_true(small.tenant.evicted && !job_continues(&small.job, NULL));
    scheduler_close(scheduler, &small.tenant);

    /* The step's memory is counted until the scheduler looks again. */
    EVENTUALLY(scheduler_load(scheduler).used < 128 * MIB);
    ask_to_open(&small, scheduler);
    EVENTUALLY(scheduler_load(scheduler).waiting == 1 || g_atomic_int_get(&small.opened));
    g_assert_false(g_atomic_int_get(&small.opened));

    scheduler_close(scheduler, &large.tenant);
    await_opening(&small);
    ask_to_open(&third, scheduler);
    await_opening(&third);
    scheduler_close(scheduler, &small.tenant);
    scheduler_close(scheduler, &third.tenant);
    scheduler_free(scheduler);
}

static void test_a_step_of_unknown_length_adds_no_time(void)
{
    Scheduler *scheduler = scheduler_new((Budget){512 * MIB, 2, 3600});
    Opening cell;

    ask_to_open(&cell, scheduler);
    await_opening(&cell);
    Lease *known = lease_new(scheduler, &cell.tenant, (Cost){1, MIB}, 1000);
    Lease *unknown = lease_new(scheduler, &cell.tenant, (Cost){1, MIB}, G_MAXINT);
    g_assert_true(lease_wait(known, NULL) && lease_wait(unknown, NULL));
    g_assert_cmpfloat_with_epsilon(scheduler_load(scheduler).seconds_left, 1000, 500);
    lease_free(known);
    lease_free(unknown);
    scheduler_close(scheduler, &cell.tenant);
    scheduler_free(scheduler);
}

static void test_a_guess_never_says_that_the_end_is_near(void)
{
    const gint64 second = G_USEC_PER_SEC;
    Demand known = {.rank = 60, .started = second};
    Demand guessed = {.rank = 60, .started = second, .guessed = true};
    Scheduler *scheduler = scheduler_new((Budget){512 * MIB, 2, 3600});
    Opening cell;

    g_assert_cmpfloat(policy_seconds_left(&known, 58 * second), ==, 3);
    g_assert_cmpfloat(policy_seconds_left(&guessed, 58 * second), ==, 57);
    ask_to_open(&cell, scheduler);
    await_opening(&cell);
    Lease *lease = lease_new(scheduler, &cell.tenant, (Cost){3, MIB}, 3);
    lease_mark_guessed(lease);
    g_assert_true(lease_wait(lease, NULL));
    g_assert_cmpfloat(scheduler_load(scheduler).seconds_left, ==, 0);
    lease_free(lease);
    scheduler_close(scheduler, &cell.tenant);
    scheduler_free(scheduler);
}

int main(int argc, char **argv)
{
    if (self_init(argc, argv, "test_scheduler")) {
        return take_memory_until_killed();
    }
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/admission", test_admission);
    g_test_add_func("/scheduler/victim", test_victim);
    g_test_add_func("/scheduler/after-a-large-cell", test_cells_share_again_after_a_large_one);
    g_test_add_func("/scheduler/unknown-length", test_a_step_of_unknown_length_adds_no_time);
    g_test_add_func("/scheduler/guess", test_a_guess_never_says_that_the_end_is_near);
    g_test_add_func("/scheduler/two-runs", test_two_runs_see_each_other);
    g_test_add_func("/scheduler/starting-run", test_starting_run);
    g_test_add_func("/scheduler/removed-run-file", test_run_whose_file_was_removed);
    g_test_add_func("/scheduler/history", test_history);
    g_test_add_func("/scheduler/failed-save", test_history_outlives_a_failed_save);
    return g_test_run();
}
