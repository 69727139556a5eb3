weir_module(xml PACKAGES libxml-2.0 libxslt libexslt libxxhash libutf8proc)
