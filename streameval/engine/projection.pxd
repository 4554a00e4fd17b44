@cython.final
cdef class Projection:
    cdef readonly long long cut_short
    cdef double _within
    cdef Py_ssize_t _most, _rows
    cdef object _items

    @cython.locals(seen=list, at=cython.Py_ssize_t, when=cython.double, latest=cython.double)
    cdef list partners(self, source, item, double time, double clock)
    cdef inline bint _is_past(self, double time, double now) except -1
    @cython.locals(seen=list)
    cdef void _forget_items(self, double clock)
