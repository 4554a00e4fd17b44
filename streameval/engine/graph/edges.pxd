@cython.final
@cython.no_gc
cdef class Graph:
    cdef records.Vertex[::1] vertex
    cdef records.Slot[::1] slot
    cdef records.Half[::1] half
    cdef int[::1] _next_in_bucket, _bucket
    cdef long long _slots_used, rewirings
    cdef IdPool edges
    cdef ExactSums weights
    cdef double unit
    cdef int hub_degree

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void reserve_edges(self, Py_ssize_t capacity)
    cdef void prefetch(self, int u, int v, bint may_rewire) noexcept
    cdef int prefetch_edge(self, int u, int v) noexcept
    cdef void prefetch_slots(self, int edge) noexcept
    cdef void prefetch_ends_of_block(self, int vertex) noexcept
    cdef void prefetch_block(self, int vertex) noexcept
    cdef void prefetch_neighbors(self, int vertex) noexcept
    cdef void prefetch_far_ends(self, long long first, long long last) noexcept
    cdef void prefetch_for(self, Worklist stack) noexcept
    cdef int find(self, int u, int v) noexcept
    cdef long long slot_of(self, int half) noexcept
    cdef int link(self, int u, int v) except -1
    cdef void unlink(self, int edge)
    cdef bint is_close(self, int edge) noexcept
    cdef void set_close(self, int edge, bint close) noexcept
    cdef void lull(self, int half) noexcept
    cdef void wake(self, int half) noexcept
    @cython.locals(mixed=cython.longlong)
    cdef inline Py_ssize_t _hash(self, long long u, long long v) noexcept
    cdef inline void _file(self, int edge) noexcept
    cdef inline void _unfile(self, int edge) noexcept
    cdef inline void _append(self, int vertex, int other, int half)
    cdef inline void _shift(self, int half, int position) noexcept
    cdef inline void _fill(self, long long slot, int neighbor, int half, int tag) noexcept
    cdef void _enlarge(self, int vertex)
    @cython.locals(old=records.Slot[::1])
    cdef void _repack(self, long long extra)
    cdef inline void _move_block(self, int vertex, records.Slot[::1] old, int room) noexcept
