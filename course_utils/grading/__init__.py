"""One submission in, its graded notebooks out. Nothing here knows of regression or of gradebooks.

The fork server imports this package, so it must import no submodule.
"""
