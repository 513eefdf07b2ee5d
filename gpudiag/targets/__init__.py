"""Everything that talks to a driver. Back ends run jobs; they never judge and know no check."""
