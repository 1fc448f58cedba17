"""The compiler's operator graphs. Every dialect is first brought into the form of one ModelDef message."""
