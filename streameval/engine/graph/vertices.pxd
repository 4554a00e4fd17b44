cdef long long _small_integer(key) except? -2


@cython.final
cdef class Vertices:
    cdef dict numbers
    cdef list keys
    cdef long long[::1] entered, _recent
    cdef int[::1] _place
    cdef unsigned char[::1] pinned
    cdef IdPool _pool
    cdef long long arrivals, departures

    @cython.locals(recent=cython.longlong[::1])
    cdef tuple in_entry_order(self)
    cdef void reserve(self, Py_ssize_t capacity)
    cdef void prefetch(self, key) noexcept
    @cython.locals(small=cython.longlong, place=cython.Py_ssize_t, vertex=cython.int)
    cdef int find(self, key) except -2
    cdef int add(self, key) except -1
    cdef void drop(self, int vertex)
    cdef inline void _remember(self, long long small, int vertex) noexcept
    cdef void _forget(self, int vertex) noexcept
