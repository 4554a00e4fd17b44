@cython.final
cdef class Chains:
    cdef int[::1] first, _next, _previous

    cdef void reserve_chains(self, Py_ssize_t capacity)
    cdef void reserve_items(self, Py_ssize_t capacity)
    cdef void prefetch(self, int item) noexcept
    cdef void append(self, int chain, int item) noexcept
    cdef void remove(self, int chain, int item) noexcept
    cdef int after(self, int chain, int item) noexcept
    cdef list listed(self, int chain)
