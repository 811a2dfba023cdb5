"""CSV, TSV and Parquet files, read and written in chunks. Each row is transformed as an event."""
