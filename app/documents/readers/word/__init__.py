"""Word processors' files. Each reader fills a `Manuscript`, so a document reads the same in every format."""
