"""Tools as hosts see them: their definitions, their calls and their approval."""
