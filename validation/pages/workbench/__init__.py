"""The workbench: a judge's wording beside its mistakes on the open labels."""
