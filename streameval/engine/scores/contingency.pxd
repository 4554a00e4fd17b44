cdef double _information(long long count) except -1
cdef object _adjusted_rand(pairs, in_clusters, in_groups, in_both)


@cython.final
cdef class Margin:
    cdef long long pairs
    cdef ExactSums sums
    cdef long long[::1] size, _pairs_kept

    cdef void change(self, Py_ssize_t part, int step, long long pairs_kept_step)
    cdef void _book(self, long long size, long long pairs_kept, int sign)


@cython.final
cdef class Contingency:
    cdef readonly dict truth
    cdef int[::1] _group
    cdef IdPool _group_numbers
    cdef dict _group_named, _cells
    cdef Margin _clusters, _groups
    cdef ExactSums _cell_information
    cdef long long _scored, _unclustered, _pairs_in_both
    cdef object _result

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void arrive(self, int vertex, key, int cluster)
    cdef void depart(self, int vertex, key, int cluster)
    cdef void move(self, int vertex, int before, int after)
    cdef tuple scores_of(self, int vertex, long long cluster)
    cdef object agreement(self)
    @cython.locals(cell=object, before=cython.longlong)
    cdef void _count(self, long long cluster, int group, int step)
    cdef object _measure(self)
