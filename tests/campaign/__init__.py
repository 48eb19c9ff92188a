"""Faults and long runs on real parts. `scripts/campaign` runs them."""
