<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ options.title[:16] }}</ShortName>
  <Description>{{ say("search") }}: {{ options.title }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ home }}static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ home }}?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ home }}api/suggest?format=opensearch&amp;q={searchTerms}"/>
</OpenSearchDescription>
