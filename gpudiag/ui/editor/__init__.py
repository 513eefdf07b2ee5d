"""The live editor. Only the modules in `widgets` need Qt."""
