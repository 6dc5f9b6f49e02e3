cdef extern from "plane_rows.hpp" namespace "pyclust":
    cdef struct Floats:
        const void* data
        bint is_single

    cdef struct PlaneBlock:
        Py_ssize_t n, d
        const double* shift
        const double* scale
        float* panels
        double* reach


cdef class PlaneRows:
    cdef Floats x
    cdef PlaneBlock block
    cdef list buffers  # what the pointers above point into
    cdef object zeros

    cdef int check_width(self, Py_ssize_t width) except -1
    cdef int check_length(self, Py_ssize_t length) except -1
    cdef const double* per_row(self, const double[::1] values) except? NULL
