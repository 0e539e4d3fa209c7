"""The index on an Elasticsearch or OpenSearch cluster. It uses only what both document, and no plugin."""
