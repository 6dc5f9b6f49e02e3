# Room for the panels of pairs.hpp.

cdef inline Py_ssize_t padded(Py_ssize_t n_targets) noexcept:
    """The count rounded up to whole panels of any instruction set."""
    return (n_targets + 63) // 64 * 64


cdef inline void* aligned(void* address) noexcept:
    """The next cache line, at most 16 values on."""
    return <void*>((<size_t>address + 63) // 64 * 64)
