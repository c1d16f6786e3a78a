#include <Python.h>

int answer(void);

static PyObject *call_answer(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyLong_FromLong(answer());
}

static PyMethodDef methods[] = {{"answer", call_answer, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "small", NULL, -1, methods};

PyMODINIT_FUNC PyInit_small(void)
{
    return PyModule_Create(&definition);
}
