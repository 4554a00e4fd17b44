@cython.final
@cython.no_gc
cdef class Triangles:
    cdef Graph _graph
    cdef long long _squared_degrees, _spent
    cdef bint _is_behind
    cdef unsigned char[::1] _mark
    cdef int[::1] _sides, _common

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    cdef void count(self, int edge, long long step) noexcept
    cdef void settle(self, Worklist rewired) noexcept
    cdef bint in_clique(self, int vertex) noexcept
    cdef int _sides_by_hash(self, int small, int large) noexcept
    cdef int _sides_by_scan(self, int small, int large) noexcept
    cdef void _add(self, int edge, int sides, int step) noexcept
    cdef inline void _change(self, int edge, int step) noexcept
    @cython.locals(ours=cython.int, rank=cython.longlong)
    cdef void _recount(self, int vertex, Worklist rewired) noexcept
    @cython.locals(common=cython.int)
    cdef inline void _count_marked(self, int vertex, long long near) noexcept
