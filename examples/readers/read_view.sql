-- Prints a view with DuckDB, which needs no extension for this:
--
--   curl -H "Authorization: Bearer $SLUICE_TOKEN" http://127.0.0.1:8470/v1/tables/by_region > table.json
--   duckdb < read_view.sql

SET VARIABLE files = (SELECT files FROM read_json('table.json'));

SELECT COLUMNS(lambda name: NOT starts_with(name, '_sluice'))
FROM read_parquet(getvariable('files'), union_by_name = true);
