"""Designs: each turns a cohort into curves."""
