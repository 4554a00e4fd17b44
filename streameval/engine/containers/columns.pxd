ctypedef fused Number:
    int
    long long
    double


ctypedef fused Entry:
    unsigned char
    int
    long long
    double
    records.Vertex
    records.Slot
    records.Half
    records.Contribution
    records.HeapEnds
    records.Member
    records.Node
    records.Arc


cdef dict _shelves
cdef unsigned char[::1] _no_bytes
cdef int[::1] _no_ints32
cdef long long[::1] _no_ints64
cdef double[::1] _no_floats
cdef records.Vertex[::1] no_vertices
cdef records.Slot[::1] no_slots
cdef records.Half[::1] no_halves
cdef records.Contribution[::1] no_contributions
cdef records.HeapEnds[::1] no_heaps
cdef records.Member[::1] no_members
cdef records.Node[::1] no_nodes
cdef records.Arc[::1] no_arcs

@cython.locals(shelf=object, taken=cython.Py_ssize_t)
cdef Entry[::1] blank(Entry[::1] like, Py_ssize_t size)
@cython.locals(longer=Entry[::1])
cdef Entry[::1] grown(Entry[::1] column, Py_ssize_t size)
@cython.locals(longer=Number[::1])
cdef Number[::1] padded(Number[::1] column, Py_ssize_t size, Number filling)
cdef unsigned char[::1] bytes8(Py_ssize_t size=*)
cdef int[::1] ints32(Py_ssize_t size=*)
cdef long long[::1] ints64(Py_ssize_t size=*)
cdef double[::1] floats(Py_ssize_t size=*)
