cdef double* address(array) except? NULL
