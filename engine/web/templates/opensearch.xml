<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ name }}</ShortName>
  <Description>Search with {{ name }} at {{ origin }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ origin }}/static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ origin }}/?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" method="get" template="{{ origin }}/api/complete?q={searchTerms}"/>
</OpenSearchDescription>
