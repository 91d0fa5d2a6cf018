"""Other programs' configurations, as Perrin start files. It needs no compiled module."""
