cdef int _kind(int cluster, int other) noexcept


@cython.final
cdef class Tallies:
    cdef Graph _graph
    cdef Roster _roster
    cdef bint weighted
    cdef double _max_weight
    cdef MaxTree _heavier, _by_volume
    cdef ExactSums _totals, _lone_volume, _weights
    cdef SquareSum _squares, _clustered_squares
    cdef long long[::1] edges_inside
    cdef double[::1] _booked, _volume, _clustered_volume, _bundle_weight
    cdef int[::1] _bundle_edges, _bundled
    cdef long long uneven
    cdef Worklist _stale, changed, _altered, _behind

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    cdef double counted(self, double weight) noexcept
    @cython.locals(is_behind=cython.bint)
    cdef void reweigh(self, int edge, double before, double after)
    @cython.locals(bundles=cython.int)
    cdef void move(self, int vertex, int cluster)
    cdef void catch_up(self)
    cdef void settle(self)
    cdef inline void _rebook_edge(self, int edge, double before, double after)
    cdef double coverage(self, bint whole) noexcept
    cdef double modularity(self, bint whole) noexcept
    cdef double performance(self, bint whole, long long vertices) noexcept
    cdef set take_altered(self)
    cdef double unit(self) noexcept
    cdef double volume(self, int cluster) noexcept
    cdef double conductance(self, int cluster) except -1
    cdef inline void _prefetch_behind(self, int edge) noexcept
    cdef double _total(self, bint whole) noexcept
    cdef void _book(self, int u, int v, double amount, int edges)
    cdef void _rebook(self, int vertex, int before, int after, int other)
    cdef inline void _book_end(self, int vertex, int cluster, int kind, double amount)
    cdef void _reserve_clusters(self, Py_ssize_t capacity)
