"""Example files of LENS, Douglas Rohde's simulator. Their Tcl is never run."""
