"""Where right answers come from, and the one judge that holds an outcome against them."""
