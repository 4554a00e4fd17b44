@cython.final
cdef class MaxTree:
    cdef Py_ssize_t _inner
    cdef double[::1] _node

    cdef double top(self) noexcept
    cdef int top_index(self) noexcept
    cdef void prefetch(self, Py_ssize_t index) noexcept
    cdef void put(self, Py_ssize_t index, double value)
    cdef void discard(self, Py_ssize_t index)
    cdef double _greatest_child(self, Py_ssize_t at) noexcept
    @cython.locals(old=cython.double[::1])
    cdef void _grow(self, Py_ssize_t index)
