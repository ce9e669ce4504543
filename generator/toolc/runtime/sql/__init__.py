"""What a `sql` step does. Each driver has a module, which only its own packages hold."""
