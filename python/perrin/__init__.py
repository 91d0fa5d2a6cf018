"""Brownian dynamics with hydrodynamic interactions."""
