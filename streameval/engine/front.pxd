cdef class Front:
    cdef readonly Feeder _feeder
    cdef readonly object _observer
    cdef Pipeline _pipeline
    cdef unsigned long _holder

    cpdef void _adopt(self, Front other)
    cdef inline void _submit(self, int op, u, v, weight, time)
    cdef inline void _settle(self)
    cpdef Feeder _whole_feeder(self)
    cdef inline unsigned long _take_turn(self) except 1
