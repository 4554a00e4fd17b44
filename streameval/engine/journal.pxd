cdef long long _pair(long long u, long long v) noexcept


@cython.final
cdef class Journal:
    cdef Graph _graph
    cdef Vertices _vertices
    cdef Membership _membership
    cdef Worklist touched, _reweighed
    cdef Stack _deleted
    cdef unsigned char[::1] _is_told
    cdef long long[::1] _codes
    cdef long long _arrivals

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void reserve_edges(self, Py_ssize_t capacity)
    cpdef void start_over(self)
    cdef void note(self, int edge)
    @cython.locals(
        count=cython.Py_ssize_t, at=cython.Py_ssize_t, pair_view=cython.longlong[::1],
        weight_view=cython.double[::1],
    )
    cpdef tuple take_edges(self)
    @cython.locals(number=cython.int)
    cpdef tuple take_vertices(self)
    cdef long long _code(self, int vertex) noexcept
