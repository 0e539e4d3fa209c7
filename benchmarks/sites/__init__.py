"""Builds the sites and the look-up judgments that the benchmarks run on, from Debian's packages."""
