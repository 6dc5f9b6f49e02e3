# Arrays as plain pointers. On small input, typed views cost more than the pass itself.

cdef extern from "dispatch.hpp" namespace "pyclust" nogil:
    struct Floats:
        const void* data
        bint is_single

cdef extern from "Python.h":
    ctypedef struct Py_buffer:
        void* buf
        Py_ssize_t len, itemsize
    int PyObject_GetBuffer(object, Py_buffer*, int) except -1
    void PyBuffer_Release(Py_buffer*)
    int PyBUF_C_CONTIGUOUS


cdef inline void* data(array, Py_ssize_t size, Py_ssize_t itemsize=8) except? NULL:
    """The memory of a C-contiguous array that outlives its use."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    fits = view.itemsize == itemsize and view.len == size * itemsize
    address = view.buf
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"Expected {size} items of {itemsize} bytes, not {array.shape}.")
    return address


cdef inline Floats floats(array) except *:
    cdef Py_ssize_t itemsize = array.itemsize
    if array.dtype.char not in "fd":
        raise TypeError(f"Expected float32 or float64, not {array.dtype}.")
    return Floats(data(array, array.size, itemsize), itemsize == 4)
