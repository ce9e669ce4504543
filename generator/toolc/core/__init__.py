"""What every stage of the compiler stands on."""
