// Importing this empty module loads the library, whose constructors register the operators.
// No other file includes a Python header.
#include <Python.h>

PyMODINIT_FUNC PyInit__C()
{
    static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
        {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
        {0, nullptr},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C", nullptr, 0, nullptr, slots};

    return PyModuleDef_Init(&module);
}
