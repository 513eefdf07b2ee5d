"""The lane inspector. Only the modules in `widgets` need Qt."""
