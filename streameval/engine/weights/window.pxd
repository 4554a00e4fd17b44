cdef bint _is_whole(double number) noexcept
cpdef double excess_age(double time, double now, double width) except? -1


cdef class Window(Ledger):
    cdef double _width
    cdef records.HeapEnds[::1] _heap
    cdef records.Contribution[::1] _entry
    cdef IdPool _ids
    cdef MaxTree _late
    cdef long long _expiries
    cdef int _first_unheaped, _ahead

    cdef void advance(self, double time)
    cdef bint has_expired(self, double time) except -1
    cdef void prefetch(self, int edge) noexcept
    cdef inline double _oldest_time(self) noexcept
    cdef inline void _prefetch_expiries(self) noexcept
    cdef inline void _prefetch_ends(self, int entry) noexcept
    cdef inline void _expire(self, int entry)
    cdef void _deposit(self, int account, double weight, double time)
    cdef inline void _fill_heaps(self)
    cdef inline void _push(self, int entry)
    cdef bint _withdraw(self, int account, double weight, double time) except -1
    cdef void _take_back(self, int account, double time)
    cdef bint _void(self, int account, double time) except -1
    cdef tuple entries(self)
    cdef inline bint _holds(self, int account, double time) except -1
    cdef inline int _pop(self, int account) except -1
    cdef inline void _discard(self, int entry)
    cdef inline void _schedule(self, int entry)
    cdef inline void _unschedule(self, int entry)
    @cython.locals(root=cython.int, tail=cython.int)
    cdef inline int _meld(self, int one, int other) noexcept
    cdef inline bint _precedes(self, int one, int other) noexcept
