cdef double _key(int common, int other_degree) noexcept
cdef int _standing(double key, double cut) noexcept


cdef class ByRank(BySimilarity):
    cdef int _k, _min_neighbors, _most_common_in_floats, _long_block
    cdef int[::1] _above, _within
    cdef double[::1] _keys, _best
    cdef Worklist _unranked
    cdef Stack _restood

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void unlinking(self, int edge)
    @cython.locals(told=cython.int)
    cdef void _find_flips(self)
    cdef inline void _prefetch_rivals(self, int vertex) noexcept
    @cython.locals(crossed=cython.int, unsure=cython.bint, crossed_there=cython.bint)
    cdef void _check(self, int vertex)
    cdef bint _restand(self, long long slot, int standing) except -1
    cdef bint _is_calm(self, int hub, int other, int common) except -1
    @cython.locals(
        most_common=cython.int, hubs=cython.int, cut=cython.double, above=cython.int,
        within=cython.int,
    )
    cdef void _rank(self, int vertex)
    cdef inline double _cut_for(self, int count) noexcept
    @cython.locals(close=cython.bint)
    cdef int _tell_far_ends(self, int first) except -1
    @cython.locals(index=cython.int)
    cdef void _break_false_ties(self, int vertex)
