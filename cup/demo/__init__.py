"""A small synthetic bookshop to try the pipeline on."""
