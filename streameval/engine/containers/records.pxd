cdef enum:
    COMMON_SHIFT = 4
    FAR_SHIFT = 2
    NEAR_STANDING = 0b0011
    FAR_STANDING = 0b1100
    IS_COMPILED = 1


cdef struct Vertex:
    long long start
    int degree, close_degree, dormant, room
    double cut
    int floor, component
    long long level
    int parent, anchor, lead, cluster


cdef struct Slot:
    int neighbor, half, tag


cdef struct Half:
    int vertex, position


cdef struct Contribution:
    double time, weight
    int account, left, right, earlier, later, padding


cdef struct HeapEnds:
    int oldest, newest
    double latest


cdef struct Member:
    double strength, lead
    long long entered
    int is_touched, is_opposed


cdef struct Node:
    long long first, last
    double size, group_size
    int founder, next_in_group, waits


cdef struct Arc:
    double weight
    int target


cdef extern from *:
    """
    #ifdef __GNUC__
    /* Without the empty statement, GCC drops every call of a function that only prefetches. */
    #define STREAMEVAL_PREFETCH(item) do { __builtin_prefetch(&(item)); __asm__ volatile(""); } while (0)
    #else
    #define STREAMEVAL_PREFETCH(item)
    #endif
    """
    void prefetch "STREAMEVAL_PREFETCH" (...) noexcept


cdef extern from "pythread.h":
    unsigned long thread_id "PyThread_get_thread_ident" () noexcept
