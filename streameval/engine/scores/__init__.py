"""Who is in which cluster, and the sums behind the measures."""
