"""Spreadsheets. Calamine reads the cells; the modules named after formats read how they look."""
