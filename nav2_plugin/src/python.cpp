#include "python.hpp"

#include <dlfcn.h>

#include <mutex>

namespace astar_planner::python {
namespace {

void check(PyStatus status) {
  if (PyStatus_Exception(status)) {
    const std::string reason = status.err_msg ? status.err_msg : "no reason was given";
    throw std::runtime_error("Python cannot be started: " + reason);
  }
}

void start_interpreter() {
  // pluginlib loads our libraries privately, but extension modules such as NumPy's look for
  // Python's symbols globally.
  Dl_info library;
  if (!dladdr(reinterpret_cast<void*>(&Py_IsInitialized), &library) ||
      !dlopen(library.dli_fname, RTLD_NOW | RTLD_GLOBAL)) {
    throw std::runtime_error("Python's shared library cannot be opened");
  }
  if (Py_IsInitialized()) {
    return;
  }
  // The signals, the locale and the standard streams are the server's, and stay as they are.
  PyPreConfig locale;
  PyPreConfig_InitPythonConfig(&locale);
  locale.configure_locale = 0;
  locale.utf8_mode = 1;
  check(Py_PreInitialize(&locale));
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  const std::unique_ptr<PyConfig, void (*)(PyConfig*)> clear(&config, PyConfig_Clear);
  config.install_signal_handlers = config.configure_c_stdio = 0;
  // Python finds its libraries, and a virtual environment, from the path of its executable.
  check(PyConfig_SetBytesString(&config, &config.program_name, PYTHON_EXECUTABLE));
  check(Py_InitializeFromConfig(&config));
  PyEval_SaveThread();
}

PyObject* call_predicate(PyObject* capsule, PyObject*) {
  try {
    auto* predicate = static_cast<std::function<bool()>*>(PyCapsule_GetContext(capsule));
    return PyBool_FromLong(predicate && (*predicate)());
  } catch (const std::exception& error) {  // it must not unwind the interpreter's frames
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

PyMethodDef predicate_definition = {"predicate", call_predicate, METH_NOARGS, nullptr};

}  // namespace

Gil::Gil() {
  static std::once_flag started;
  std::call_once(started, start_interpreter);
  state_ = PyGILState_Ensure();
}

Object checked(PyObject* result) {
  if (result) {
    return Object(result);
  }
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const Object owned[] = {Object(type), Object(value), Object(traceback)};
  const Object code(PyObject_GetAttrString(value, "code"));
  PyErr_Clear();
  throw Error(text_of(value), code ? text_of(code.get()) : "");
}

std::string text_of(PyObject* object) {
  const Object text(PyObject_Str(object));
  const char* bytes = text ? PyUnicode_AsUTF8(text.get()) : nullptr;
  PyErr_Clear();
  return bytes ? bytes : "(a message that is not valid text)";
}

Predicate::Predicate(std::function<bool()> predicate)
    : predicate_(std::move(predicate)),
      capsule_(checked(PyCapsule_New(this, nullptr, nullptr))),
      function_(checked(PyCFunction_New(&predicate_definition, capsule_.get()))) {
  PyCapsule_SetContext(capsule_.get(), &predicate_);
}

}  // namespace astar_planner::python
