"""Tables as people save them: TSV, CSV and xlsx."""
