cdef class ByWeight(Closeness):
    cdef double _min_weight
    cdef ExactSums _arcs
    cdef MaxTree _fading

    @cython.locals(close=cython.bint)
    cdef void reweighed(self, int edge, double before)
    cdef void unlinking(self, int edge)
    cdef void settle(self)
