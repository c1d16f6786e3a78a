#include "wheelhouse/records.h"

/* A run is written as "state python gpu checks machine", with "-" for no GPU. `checks` names a
 * version of the checks, and `machine` one of the environment. A torch may follow. */
static Verdict *run_of(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Verdict *run = verdict_new();

    g_assert_true(state_parse(words[0], &run->state));
    run->summary = g_strdup(text);
    run->python_series = g_strdup(words[1]);
    run->gpu = g_str_equal(words[2], "-") ? NULL : gpu_new(words[2], 80, NULL);
    run->jit_only = g_str_equal(words[2], "B200");
    run->checks->section = g_strdup("section");
    run->checks->folder = g_strdup(words[3]);
    g_tree_insert(run->checks->files, g_strdup("checks.py"), g_strdup(words[3]));
    run->environment = g_strdup(words[4]);
    run->setup = g_strconcat(words[3], words[4], NULL);
    run->cell_torch = g_strdup(words[5]);
    return run;
}

/* Of runs parted by commas, for checks in the version "A". */
static Verdicts *verdicts_of(const char *text)
{
    g_auto(GStrv) runs = g_strsplit(text, ", ", -1);
    g_autoptr(Verdict) current = run_of("audited 3.11 - A 1");
    Verdicts *verdicts = verdicts_new();

    for (char **one = runs; *one; one++) {
        g_autoptr(Verdict) run = run_of(*one);
        verdicts_add(verdicts, run);
    }
    checks_update(verdicts->checks, current->checks);
    return verdicts;
}

static void assert_adds_up(const Verdicts *verdicts, const char *expected)
{
    g_auto(Standing) standing = verdicts_add_up(verdicts, NULL);
    g_autofree char *text = state_describe(standing.state, standing.summary);

    g_assert_cmpstr(text, ==, expected);
}

/* What an index keeps of them. */
static Verdicts *kept(const Verdicts *verdicts)
{
    g_autoptr(json_t) object = verdicts_to_json(verdicts, true);

    return verdicts_from_json(object);
}

#define FAILURE "failed 3.11 T4 A 1"

static void test_runs_add_up(void)
{
    static const char *const cases[][2] = {
        {"audited 3.11 - A 1", "audited: no GPU ran it"},
        {"verified 3.11 T4 A 1, audited 3.11 - A 2", "verified on T4"},
        {"verified 3.11 T4 A 1, verified 3.11 B200 A 1",
         "verified on T4, B200 (only through PTX JIT)"},
        {"verified 3.11 T4 B 1", "audited: the checks have changed since a GPU ran them"},
        {"verified 3.11 T4 B 1, verified 3.11 L4 A 1", "verified on L4"},
        {"verified 3.11 T4 A 2, " FAILURE, FAILURE},
        /* Each Python needs its own pass. */
        {"verified 3.11 T4 A 1, audited 3.12 - A 2",
         "audited: its checks have not passed under Python 3.12"},
        {"verified 3.11 T4 A 1, verified 3.12 T4 A 2, verified 3.12 L4 A 2",
         "verified on T4, L4 (not under Python 3.11)"},
        /* On the stable ABI, so does each torch. */
        {"verified 3.11 T4 A 1 2.9, audited 3.11 - A 2 2.10",
         "audited: its checks have not passed under Python 3.11 with torch 2.10"},
        {"verified 3.11 T4 A 2 2.10, verified 3.11 T4 A 1 2.9",
         "verified on T4; under torch 2.9, 2.10"},
        {FAILURE " 2.9, verified 3.11 T4 A 2 2.10", FAILURE " 2.9"},
        {FAILURE " 2.9, verified 3.11 T4 A 2 2.9", "verified on T4; under torch 2.9"},
        /* The lowest of the Pythons' best passes is the wheel's state. */
        {"tested 3.11 T4 A 1", "tested on T4"},
        {"tested 3.11 T4 B 1", "audited: the checks have changed since a GPU ran them"},
        {"verified 3.11 T4 A 1, tested 3.11 L4 A 1", "verified on T4"},
        {"verified 3.11 T4 A 1, tested 3.12 T4 A 2", "tested on T4"},
        {"tested 3.11 T4 A 1, audited 3.12 - A 2",
         "audited: its checks have not passed under Python 3.12"},
        {FAILURE ", tested 3.11 T4 A 1", FAILURE},
        {FAILURE ", tested 3.11 T4 A 2", "tested on T4"},
        /* Luck does not lift a failure, nor does another GPU, Python or version of the checks. */
        {FAILURE ", verified 3.11 T4 A 1", FAILURE},
        {FAILURE ", verified 3.11 L4 A 2", FAILURE},
        {FAILURE ", verified 3.12 T4 A 2", FAILURE},
        {FAILURE ", verified 3.11 T4 B 1", FAILURE},
        {FAILURE ", audited 3.11 T4 A 2", FAILURE},
        {"failed 3.11 T4 B 1, verified 3.11 L4 A 1", "failed 3.11 T4 B 1"},
        /* A mended environment does, and so do mended checks. */
        {FAILURE ", verified 3.11 T4 A 2", "verified on T4"},
        {"failed 3.11 T4 B 1, verified 3.11 T4 A 1", "verified on T4"},
        {"failed 3.11 T4 B 1, verified 3.11 T4 C 1, verified 3.11 L4 A 1", "verified on L4"},
        {"failed 3.11 - A 1, audited 3.11 - A 2", "audited: no GPU ran it"},
        {"failed 3.11 - A 1, audited 3.12 - A 2", "failed 3.11 - A 1"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Verdicts) verdicts = verdicts_of(cases[i][0]);
        g_autoptr(Verdicts) listed = kept(verdicts);
        g_auto(Standing) here = verdicts_add_up(verdicts, NULL);
        g_auto(Standing) there = verdicts_add_up(listed, NULL);
        g_test_message("%s", cases[i][0]);
        assert_adds_up(verdicts, cases[i][1]);
        g_assert_cmpint(here.state, ==, there.state);
    }
}

static void test_inherited_verdicts(void)
{
    static const char *const cases[][3] = {
        /* listed, here, together */
        {"verified 3.11 T4 A 1", "audited 3.11 - A 2", "verified on T4"},
        {"verified 3.11 T4 A 1", "verified 3.12 T4 A 2", "verified on T4"},
        {"verified 3.11 T4 A 1", "audited 3.12 - A 2",
         "audited: its checks have not passed under Python 3.12"},
        {FAILURE, "audited 3.11 - A 2", FAILURE},
        {FAILURE, "verified 3.11 L4 A 2", FAILURE},
        {FAILURE, "verified 3.12 T4 A 2", FAILURE},
        {FAILURE, "verified 3.11 T4 A 1", "verified on T4"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Verdicts) earlier = verdicts_of(cases[i][0]);
        g_autoptr(Verdicts) listed = kept(earlier);
        g_autoptr(Verdicts) verdicts = verdicts_of(cases[i][1]);
        g_test_message("%s, then %s", cases[i][0], cases[i][1]);
        verdicts_inherit(verdicts, listed);
        assert_adds_up(verdicts, cases[i][2]);
    }
}

static void test_older_pass_does_not_lift_a_listed_failure(void)
{
    g_autoptr(Verdicts) earlier = verdicts_of(FAILURE);
    g_autoptr(Verdicts) verdicts = verdicts_of("verified 3.11 T4 A 2");

    ((Verdict *)earlier->runs->pdata[0])->time = g_strdup("2026-01-02T00:00:00Z");
    ((Verdict *)verdicts->runs->pdata[0])->time = g_strdup("2026-01-01T00:00:00Z");
    g_autoptr(Verdicts) listed = kept(earlier);
    verdicts_inherit(verdicts, listed);
    assert_adds_up(verdicts, FAILURE);
}

static void test_records_are_bound_to_bytes(void)
{
    const char *folder = g_get_user_cache_dir();
    Digest wheel = digest_of_text("wheel"), rebuilt = digest_of_text("rebuilt");
    g_autoptr(Verdict) run = run_of("verified 3.11 B200 A 1");

    g_assert_true(records_add(folder, "a.whl", &wheel, run, NULL));
    g_autoptr(Verdicts) same = records_load(folder, &wheel, runtime_of("3.11", NULL), NULL);
    g_autoptr(Verdicts) other = records_load(folder, &rebuilt, runtime_of("3.11", NULL), NULL);
    assert_adds_up(same, "verified on B200 (only through PTX JIT)");
    assert_adds_up(other, "audited: no GPU ran it");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/wheelhouse/runs-add-up", test_runs_add_up);
    g_test_add_func("/wheelhouse/inherited-verdicts", test_inherited_verdicts);
    g_test_add_func("/wheelhouse/older-pass", test_older_pass_does_not_lift_a_listed_failure);
    g_test_add_func("/wheelhouse/records-are-bound-to-bytes", test_records_are_bound_to_bytes);
    return g_test_run();
}
