// What tells one compiled variant of a kernel from another.

#ifndef TILE_PYTHON_KEY_H
#define TILE_PYTHON_KEY_H

#include "Support.h"

namespace tile::python {

/// Gathers bytes, which are quick to hash, and objects where it must.
class Key {
public:
  Key() { bytes.reserve(256); }

  template <typename... Numbers>
  void add(char tag, Numbers... numbers) {
    bytes.push_back(tag);
    (bytes.append(reinterpret_cast<const char *>(&numbers), sizeof numbers),
     ...);
  }

  /// Python holds 0, False and -0.0 equal, but they compile differently.
  void addConstant(nb::handle value) {
    PyObject *object = value.ptr();
    int64_t integer;
    if (value.is_none()) {
      add('n');
    } else if (PyBool_Check(object)) {
      add('b', object == Py_True);
    } else if (PyFloat_CheckExact(object)) {
      add('f', PyFloat_AS_DOUBLE(object));
    } else if (PyLong_CheckExact(object) && nb::try_cast(value, integer)) {
      add('i', integer);
    } else if (PyUnicode_CheckExact(object) && PyUnicode_IS_ASCII(object)) {
      Py_ssize_t size = PyUnicode_GET_LENGTH(object);
      add('s', size);
      bytes.append(static_cast<const char *>(PyUnicode_DATA(object)), size);
    } else {
      add('o');
      objects.push_back(nb::borrow(value));
    }
  }

  nb::object toObject() const {
    nb::object key = nb::bytes(bytes.data(), bytes.size());
    for (const nb::object &object : objects)
      key = nb::make_tuple(key, object);
    return key;
  }

private:
  std::string bytes;
  std::vector<nb::object> objects;
};

} // namespace tile::python

#endif // TILE_PYTHON_KEY_H
