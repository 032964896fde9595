"""One gear mesh: geometry, tooth compliance, faults and load sharing, reduced to tables."""
