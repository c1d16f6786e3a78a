#include "base/job.h"
#include "wheel/label.h"
#include "wheel/metadata.h"
#include "wheel/name.h"
#include "wheel/requirement.h"
#include "wheel/symbol.h"

static void test_name(void)
{
    const char *file =
        "a_b-1.0+cu130.x-2-cp312-cp312-manylinux_2_28_x86_64.manylinux2014_x86_64.whl";
    g_autoptr(WheelName) name = wheel_name_parse(file, NULL);
    g_autofree char *again = wheel_name_format(name);
    g_autofree char *os = wheel_name_os(name);
    g_autofree char *glibc = wheel_name_glibc(name);

    g_assert_cmpstr(name->label, ==, "cu130.x");
    g_assert_cmpstr(name->build, ==, "2");
    g_assert_cmpstr(again, ==, file);
    g_assert_cmpstr(os, ==, "linux-x86_64");
    g_assert_cmpstr(glibc, ==, "2.17");
    g_assert_null(wheel_name_parse("a-1.0-py3-none-any (1).whl", NULL));
    g_assert_null(wheel_name_parse("a-1.0-none-any.whl", NULL));
}

static void test_serves_python(void)
{
    static const struct {
        const char *tags, *python;
        bool serves;
    } cases[] = {
        {"cp312-cp312", "3.12", true},   {"cp312-cp312", "3.13", false},
        {"cp314-cp314", "3.14t", false}, {"cp314-cp314t", "3.14t", true},
        {"cp314-cp314t", "3.14", false}, {"cp37-cp37m", "3.7", true},
        {"cp310-abi3", "3.14", true},    {"cp310-abi3", "3.9", false},
        {"cp310-abi3", "3.14t", false},  {"cp315-abi3.abi3t", "3.15t", true},
        {"py3-none", "3.14t", true},     {"py2.py3-none", "3.8", true},
        {"py39-none", "3.12", true},     {"py39-none", "3.8", false},
        {"cp311-none", "3.12", false},   {"pp310-pypy310_pp73", "3.10", false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *file = g_strdup_printf("a-1-%s-any.whl", cases[i].tags);
        g_autoptr(WheelName) name = wheel_name_parse(file, NULL);
        g_test_message("%s on %s", file, cases[i].python);
        g_assert_cmpint(wheel_name_serves_python(name, cases[i].python), ==, cases[i].serves);
    }
}

static void test_label(void)
{
    static const struct {
        const char *text, *cuda, *torch, *arch, *revision;
        CxxAbi abi;
    } cases[] = {
        {"cu130.torch2.11.sm80.sm90a.g0123456789", "13.0", "2.11", "8.0 9.0a", "g0123456789", 0},
        {"cu128.torch2.9.1.s0123456789", "12.8", "2.9.1", "", "s0123456789", 0},
        {"cu12torch2.4cxx11abiFALSE", "12", "2.4", "", NULL, CXX_ABI_OLD},
        {"cu128torch2.8.0cxx11abitrue", "12.8", "2.8.0", "", NULL, CXX_ABI_CXX11},
        {"cuda12.4.torch25", "12.4", "2.5", "", NULL, 0},
        {"cu92.torch210", "9.2", NULL, "", NULL, 0},
        {"torch2.8.1a2b3c4", NULL, "2.8", "", NULL, 0},
        {NULL, NULL, NULL, "", NULL, 0},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Label) label = label_parse(cases[i].text);
        g_autofree char *arch = g_strjoinv(" ", label->arch);
        g_assert_cmpstr(label->cuda, ==, cases[i].cuda);
        g_assert_cmpstr(label->torch, ==, cases[i].torch);
        g_assert_cmpstr(arch, ==, cases[i].arch);
        g_assert_cmpstr(label->revision, ==, cases[i].revision);
        g_assert_cmpint(label->cxx_abi, ==, cases[i].abi);
    }
}

static void test_normal_version(void)
{
    static const char *const cases[][2] = {
        {"v1.02", "1.2"},
        {"1.0-RC.1", "1.0rc1"},
        {"1.0-3", "1.0.post3"},
        {"2!1.0alpha_dev", "2!1.0a0.dev0"},
        {"1.0+CU130_0012-g0012", "1.0+cu130.12.g0012"},
        {"1.0+", NULL},
        {"1.0\n", NULL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *normal = version_normalize(cases[i][0]);
        g_assert_cmpstr(normal, ==, cases[i][1]);
    }
}

static void test_specifier(void)
{
    static const struct {
        const char *specifier, *version;
        bool accepts;
    } cases[] = {
        {"==2.11.*", "2.11.0a0+nv", true}, {"==2.1.*", "2.11.0", false},
        {"==2.11", "2.11.0+cu130", true},  {"==2.11.0+cu128", "2.11.0+cu130", false},
        {">=2.11", "2.11.0.dev1", false},  {">=2.11.0.dev0", "2.11.0a0", true},
        {"<2.12", "2.12.0rc1", false},     {"<3, >=2.3", "2.10.0", true},
        {"~=2.9.0", "2.10.0", false},      {"~=2.9", "2.10.0", true},
        {"!=2.9.*", "2.9.1", false},       {"", "2.9", true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s with %s", cases[i].specifier, cases[i].version);
        g_assert_cmpint(specifier_accepts(cases[i].specifier, cases[i].version), ==,
                        cases[i].accepts);
    }
}

static void test_metadata(void)
{
    static const char *const cases[][2] = {
        {"A: 1\nversion: 1\nB: x\n Version: y\n\nVersion: z",
         "A: 1\nVersion: 2\nB: x\n Version: y\n\nVersion: z"},
        {"A: 1\r\nVersion: 1\r\n\r\ntext", "A: 1\r\nVersion: 2\r\n\r\ntext"},
        {"A: 1", "A: 1\nVersion: 2\n"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = metadata_replace(cases[i][0], "Version", ARGV("2"));
        g_auto(GStrv) values = metadata_fields(text, "Version");
        g_assert_cmpstr(text, ==, cases[i][1]);
        g_assert_cmpstrv(values, ARGV("2"));
    }
}

static void test_symbols(void)
{
    static const struct {
        const char *symbol;
        bool torch;
        CxxAbi abi;
    } cases[] = {
        {"_ZN3c104warnERKSs", true, CXX_ABI_OLD},
        {"_ZNK2at10TensorBase8toStringB5cxx11Ev", true, CXX_ABI_CXX11},
        {"_ZN3c106SsTypeEv", true, CXX_ABI_UNKNOWN},
        {"_ZTVN5torch8autograd4NodeE", true, CXX_ABI_UNKNOWN},
        {"_Z16THPVariable_WrapN2at10TensorBaseE", true, CXX_ABI_UNKNOWN},
        {"aoti_torch_get_dim", true, CXX_ABI_UNKNOWN},
        {"_ZN5flash3runEN2at6TensorE", false, CXX_ABI_UNKNOWN},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].symbol);
        g_assert_cmpint(symbol_is_torch(cases[i].symbol), ==, cases[i].torch);
        g_assert_cmpint(symbol_cxx_abi(cases[i].symbol), ==, cases[i].abi);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wheel/name", test_name);
    g_test_add_func("/wheel/serves-python", test_serves_python);
    g_test_add_func("/wheel/label", test_label);
    g_test_add_func("/wheel/normal-version", test_normal_version);
    g_test_add_func("/wheel/specifier", test_specifier);
    g_test_add_func("/wheel/metadata", test_metadata);
    g_test_add_func("/wheel/symbols", test_symbols);
    return g_test_run();
}
