"""One self-contained HTML page for a run or a validation. It needs no compiled module."""
