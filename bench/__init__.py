"""Benchmarks of ioverdict beside its peers, in alternating runs."""
