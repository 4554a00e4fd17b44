@cython.final
cdef class Names:
    cdef list keys
    cdef Vertices _home
    cdef long long[::1] _known
    cdef long long _departures

    cdef void settle_in(self, Vertices vertices)
    cdef inline void prefetch(self, Vertices vertices, int place) noexcept
    @cython.locals(none_has_left=cython.bint, entered=cython.longlong, vertex=cython.int)
    cdef inline int find(self, Vertices vertices, int place) except -2
