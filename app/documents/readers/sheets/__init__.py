"""Workbooks and delimited files. Each reader fills a `Sheet`, so a table reads the same in every format."""
