"""Golden questions: whether the tools' wording leads a model to the right call."""
