


@cython.final
cdef class Review:
    cdef long long seed
    cdef Graph _graph
    cdef Tallies _tallies
    cdef Parts _parts
    cdef Links _links
    cdef Moves _moves
    cdef Stack _members, _opened
    cdef int[::1] _place, _outpost, _home, _group
    cdef records.Node[::1] _node, _merged
    cdef records.Arc[::1] _arc, _merged_arc
    cdef int _count

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef Py_ssize_t run(self, int part) except -1
    @cython.locals(halves=cython.longlong)
    cdef Py_ssize_t _shuffle_members(self, int part) except -1
    cdef void _reserve(self, long long halves)
    @cython.locals(arcs=cython.longlong, nodes=cython.int, inside=cython.double)
    cdef double _copy_graph(self, int part) noexcept
    cdef double _inertia(self, double volume, double inside) noexcept
    @cython.locals(moved=cython.bint)
    cdef void _move_nodes(self, double inertia)
    cdef inline bint _move_node(self, int node, double inertia) except -1
    cdef void _rehome(self, int node, int part)
    @cython.locals(joined=cython.bint, choice=cython.int, best=cython.double)
    cdef bint _refine(self) noexcept
    @cython.locals(groups=cython.int, arcs=cython.longlong)
    cdef void _aggregate(self)
    @cython.locals(count=cython.int)
    cdef inline void _sum_links(self, int node, int[::1] key_of) noexcept
    cdef void _move_members(self, int part)
