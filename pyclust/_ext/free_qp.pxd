cdef double* address(array, Py_ssize_t* size=*) except? NULL
cdef double* aligned(storage) except NULL
