weir_module(xlsx PACKAGES libzip expat xlsxwriter libutf8proc)
