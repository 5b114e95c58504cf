// The embedded Python interpreter, and the little of its C API that the plugin needs.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace astar_planner::python {

// A Python exception. `code` is that of a GoalError, and empty for any other.
struct Error : std::runtime_error {
  Error(const std::string& message, std::string code)
      : std::runtime_error(message), code(std::move(code)) {}
  std::string code;
};

// Holds the global interpreter lock. The first one starts the interpreter, which is never
// finalised, because NumPy cannot be loaded twice in one process.
class Gil {
 public:
  Gil();
  ~Gil() { PyGILState_Release(state_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;

 private:
  PyGILState_STATE state_;
};

struct Release {
  void operator()(PyObject* object) const {
    Gil gil;
    Py_DECREF(object);
  }
};

// An owned reference. It may be dropped without the lock; all that follows needs the lock.
using Object = std::unique_ptr<PyObject, Release>;

// Takes the result of a C API call, or throws the exception that the call raised.
Object checked(PyObject* result);

std::string text_of(PyObject* object);

// A Python function that calls `predicate` until this object is destroyed, and is false afterwards.
class Predicate {
 public:
  explicit Predicate(std::function<bool()> predicate);
  ~Predicate() { PyCapsule_SetContext(capsule_.get(), nullptr); }
  PyObject* get() const { return function_.get(); }

 private:
  std::function<bool()> predicate_;
  Object capsule_, function_;
};

}  // namespace astar_planner::python
