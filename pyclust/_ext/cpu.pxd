# The instruction set in use, as an index into LEVELS. Passes take it as their first argument.
cdef int level
